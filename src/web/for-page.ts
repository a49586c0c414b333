/** Commands whose output the page shows. */
const ON_THE_PAGE = /`troupe (status|runs|members|logs|diff|evidence|inbox)\b[^`]*`/;

/** An error's message without its later sentences that send the reader to the terminal for what the page shows. */
export function forPage(message: string): string {
  const [first = '', ...advice] = message.split(/(?<=[.?])(?= [A-Z`])/);
  return first + advice.filter((sentence) => !ON_THE_PAGE.test(sentence)).join('');
}
