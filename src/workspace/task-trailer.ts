/** The task that a commit's message names, if it names just one. */
export function taskInMessage(message: string): string | undefined {
  // An id that a forge would take for a reference has a break of no width. The first line may be anything.
  const [id, other] = new Set(message.replaceAll('\u200b', '').match(/(?<=\nTroupe-Task: ).*/g));
  return other === undefined ? id : undefined;
}
