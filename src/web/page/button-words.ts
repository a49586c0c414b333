const BUTTONS: Record<string, string> = {
  amend: 'Amend',
  answer: 'Answer',
  approve: 'Approve',
  cancel: 'Cancel',
  handback: 'Hand back',
  reject: 'Reject',
  resume: 'Resume',
  retry: 'Retry',
  steer: 'Steer',
  takeover: 'Take over',
};
// With a file or a flag other than --run, a command may do what its button cannot.
const COMMAND = new RegExp(
  `(\\b[Rr]un )?\`troupe (${Object.keys(BUTTONS).join('|')})(?: --run)?(?: (?!FILE)\\w[\\w.-]*)?\``,
  'g',
);

/** The runtime's sentences name commands. Where the page has a button for one, this names the button. */
export function withButtons(text: string): string {
  return text.replace(COMMAND, (_, run: string | undefined, verb: string) => {
    const press = run === undefined ? '' : run.startsWith('R') ? 'Press ' : 'press ';
    return `${press}“${BUTTONS[verb]}”`;
  });
}

/** Any other reason, such as a question or a failure, may quote an agent or a person. */
export function isTroupes(cause = ''): boolean {
  return ['budget', 'day', 'provider', 'branch', 'baseline', 'halt', 'handback', 'repeat', 'forge'].includes(cause);
}
