import type { ComponentChildren, JSX } from "preact";
import { useId, useState } from "preact/hooks";
import { messageOf } from "../src/model/errors.js";

export function Brand(): JSX.Element {
  return (
    <h1 class="brand">
      <img src="console/icon.svg" alt="" width="28" height="28" />
      Fanline
    </h1>
  );
}

interface CardProps {
  title: string;
  class?: string;
  /** Shown opposite the title. */
  aside?: ComponentChildren;
  children: ComponentChildren;
}

export function Card({ title, class: name = "", aside, children }: CardProps): JSX.Element {
  const id = useId();
  return (
    <section class={`card ${name}`} aria-labelledby={id}>
      <header>
        <h2 id={id}>{title}</h2>
        {aside}
      </header>
      {children}
    </section>
  );
}

export function Problem({ text }: { text: string | undefined }): JSX.Element | null {
  return text ? (
    <p class="problem" role="alert">
      {text}
    </p>
  ) : null;
}

const TINTS = 6;

export function Avatar({ account }: { account: string }): JSX.Element {
  const letters = [...account];
  const tint = letters.reduce((sum, letter) => sum + (letter.codePointAt(0) as number), 0) % TINTS;
  return (
    <span class={`avatar tint-${tint}`} aria-hidden="true">
      {letters[0]}
    </span>
  );
}

export interface Action {
  /** Does nothing while an earlier run is under way, so a double click is one write. */
  run(work: () => Promise<unknown>): void;
  problem: string | undefined;
}

export function useAction(): Action {
  const [busy, setBusy] = useState(false);
  const [problem, setProblem] = useState<string>();
  return {
    problem,
    run(work): void {
      if (busy) return;
      setBusy(true);
      setProblem(undefined);
      work()
        .catch((error: unknown) => setProblem(messageOf(error)))
        .finally(() => setBusy(false));
    },
  };
}

/** A submit handler for a form of one field. */
export function submitted(
  handle: (value: string, form: HTMLFormElement, button: string | undefined) => void,
): (event: SubmitEvent) => void {
  return (event) => {
    event.preventDefault();
    const form = event.currentTarget as HTMLFormElement;
    const { value } = form.querySelector("input") as HTMLInputElement;
    handle(value, form, (event.submitter as HTMLButtonElement | null)?.value);
  };
}
