// What a writer's comment asks for.
import { isConsent as saysYes } from '../../common/consent.js';
import { visible } from './visible.js';

export interface Order {
  verb: 'approve' | 'reject' | 'retry' | 'cancel' | 'answer';
  /** What follows a command, or the whole of an answer. */
  text: string;
}

const VERBS = ['approve', 'reject', 'retry', 'cancel'] as const;
const COMMAND = /^ {0,3}\/(?:troupe +)?([a-z]+)(?=$|\s|[.,:;!]+(?:\s|$))[.,:;!]*/i;
const QUOTED = /^ {0,3}>/;
/** Mail programs wrap it. */
const ATTRIBUTION = /^On .{5,200}(?:\n.{0,200})?\bwrote: *(?=\n\s*>|\s*$(?!\n))/gm;
/** Where the writer's part of a mail ends. */
const SIGNATURE = /\n(?:-- ?\n|Sent from my .{1,40}(?:\n|$)|Get Outlook for |-+ ?Original Message ?-+|_{10,}\nFrom: )/;
const PRAISE =
  /\b(?:lgtm|sgtm|(?:looks|sounds) (?:good|great|fine)(?: to me)?|(?:many )?thanks(?: a lot)?|thank you|thx|(?:great|nice|good)(?: work| job)?|perfect|approved?|ship it|go for it|yep|yeah)\b|:(?:\+1|thumbsup|shipit|rocket|tada):|\+1\b|[👍👌✅🚀🎉🙏][\u{1f3fb}-\u{1f3ff}\ufe0f]?/giu;

const THANKS = /\b(?:(?:many )?thanks(?: a lot)?|thank you|thx)\b|🙏[\u{1f3fb}-\u{1f3ff}\ufe0f]?/giu;

export function readOrder(body: string): Order {
  const text = withoutMailTail(visible(body));
  const [first = '', ...others] = ownLines(text);
  const [command = '', word = ''] = COMMAND.exec(first) ?? [];
  const verb = VERBS.find((each) => each === word.toLowerCase());
  const rest = [first.slice(command.length), ...others].join('\n').trim();
  // Any other word beside an approval may be a condition.
  const isConditional = verb === 'approve' && rest !== '' && !agrees(rest);
  return verb && !isConditional ? { verb, text: rest } : { verb: 'answer', text: text.trim() };
}

/** Whether a comment only agrees or thanks, and so asks for no change. */
export function isConsent(text: string): boolean {
  return agrees(ownWords(text));
}

/** Whether it agrees, and does more than thank. */
export function isYes(text: string): boolean {
  return agrees(ownWords(text).replace(THANKS, ''));
}

function ownWords(text: string): string {
  return ownLines(withoutMailTail(visible(text))).join('\n');
}

function agrees(words: string): boolean {
  return saysYes(words.replace(PRAISE, ' yes '));
}

/** From the first that has something on it. */
function ownLines(text: string): string[] {
  const lines = text
    .replace(ATTRIBUTION, '')
    .split('\n')
    .filter((line) => !QUOTED.test(line));
  const first = lines.findIndex((line) => line.trim() !== '');
  return first < 0 ? [] : lines.slice(first);
}

/** A reply by mail ends in a signature, and in all that it replies to, which its writer did not choose to quote. */
function withoutMailTail(text: string): string {
  const [signed = ''] = text.split(SIGNATURE, 1);
  const last = [...signed.matchAll(ATTRIBUTION)].at(-1);
  return last && ownLines(signed.slice(last.index)).length === 0 ? signed.slice(0, last.index) : signed;
}
