import type { Member, NewMember, Subject } from "../../../ports/notification-store.js";

/** A reply, a quote or a mention is a group of its own, about the very post that caused it. */
const isOwnGroup = ({ post, via }: Pick<NewMember, "post" | "via">): boolean => via !== null && via === post;

export const isBareRepost = (member: NewMember): boolean => member.via !== null && !isOwnGroup(member);

export function topicOf(member: Subject & Pick<Member, "via">): string {
  const about = isOwnGroup(member) ? "post" : member.type;
  return [about, member.post, member.kind].filter((part) => part !== null).join(" ");
}

/** Whether a cause of this topic can come again once it is undone. One that is a post of its own cannot. */
export const canRepeat = (topic: string): boolean => !topic.startsWith("post ");
