import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Need } from "./available.js";
import { fetchOnce, findProgram, run } from "./programs.js";

const FETCH_TIMEOUT_MS = 15 * 60_000;
/** Quick to start and small, at some cost in peak speed. */
const JVM_OPTIONS = ["-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData"];

/** A server written in Java. `obtain` gives the arguments for `java` that come before the main class. */
export function mavenServer(name: string, group: string, artifact: string, version: string) {
  return {
    name,
    howToGet: "Install Java 17 or later and Maven, as with `apt-get install default-jre-headless maven`.",
    async obtain(): Promise<string[]> {
      await requireJava();
      const folder = await fetchOnce(`${artifact}-${version}`, async (cwd) => {
        if (!findProgram("mvn")) throw new Error("there is no mvn to fetch it with");
        await writeFile(
          join(cwd, "pom.xml"),
          `<project>
            <modelVersion>4.0.0</modelVersion>
            <groupId>fanline</groupId><artifactId>test-server</artifactId><version>1</version>
            <dependencies><dependency>
              <groupId>${group}</groupId><artifactId>${artifact}</artifactId><version>${version}</version>
            </dependency></dependencies>
          </project>`,
        );
        await run(
          "mvn",
          ["--batch-mode", "--quiet", "dependency:copy-dependencies", "-DoutputDirectory=libs"],
          {
            cwd,
            timeout: FETCH_TIMEOUT_MS,
          },
        );
      });
      return [...JVM_OPTIONS, "-cp", join(folder, "libs", "*")];
    },
  } satisfies Need;
}

async function requireJava(): Promise<void> {
  if (!findProgram("java")) throw new Error("Java is not installed");
  const { stderr } = await run("java", ["-version"]);
  if (Number(/version "(\d+)/.exec(stderr)?.[1]) < 17) throw new Error("the installed Java is older than 17");
}
