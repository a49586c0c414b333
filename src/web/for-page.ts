/** Commands whose output the page shows, or that it has a button for. */
const ON_THE_PAGE =
  /`troupe (status|runs|members|logs|diff|evidence|approve|reject|answer|retry|resume|cancel|steer|amend|handback)\b[^`]*`/;

/** An error's message without its later sentences that send the reader to the terminal for what the page has. */
export function forPage(message: string): string {
  const [first = '', ...advice] = message.split(/(?<=[.?])(?= [A-Z`])/);
  return first + advice.filter((sentence) => !ON_THE_PAGE.test(sentence)).join('');
}
