// Whether a request suits a fan-out. It is judged from its words and sizes, so that judging costs no tokens.
import type { Condition } from './mode.js';

export interface Candidate {
  /** The instruction, with the item in it. */
  description: string;
  /** Of the file. Undefined for an item that is none. */
  bytes?: number;
}

/** What a planner that cut the request said of its subtasks. */
export interface Opinion {
  independent?: boolean;
  sameSchema?: boolean;
  failsAlone?: boolean;
}

const STATEMENT_TOKENS = 2000;
const WORTH_SECONDS = 10;
const ORDERED =
  /\b((previous|preceding|earlier|prior|next) (item|file|step|result|answer|one)s?|one after (the other|another)|in sequence|sequentially)\b|依次|上一个/i;
const ALL_OR_NOTHING = /\b(all[- ]or[- ]nothing|atomically|(if|when) (any|one)( \w+){0,3} fails?)\b/i;

/** A verb counts only as an order: "refactor {}" is refused, and "does {} need a refactor?" is not. */
const order = (verbs: string): RegExp =>
  new RegExp(String.raw`(?:^|[.;!\n]\s*|,? then |, and )(?:please |now |请)?(?:${verbs})`, 'i');
const NOT_FANNED_OUT: [what: string, command: string, pattern: RegExp][] = [
  [
    'A refactor',
    'troupe delegate "request"',
    order(String.raw`(?:refactor|rename|restructure|reorgani[sz]e|migrate)\b|重构|重命名`),
  ],
  [
    'A change of an interface',
    'troupe "goal"',
    order(
      String.raw`(?:change|alter|modify|update|redesign|break|remove|replace)\b[^.?]{0,60}\b(?:interfaces?|signatures?|apis?|schemas?|return types?)\b|(?:修改|变更).{0,20}接口`,
    ),
  ],
  [
    'A security operation',
    'troupe delegate "request"',
    order(
      String.raw`(?:rotate|revoke|grant|reset|change|update|delete|remove|disable|patch|fix)\b[^.?]{0,60}\b(?:keys?|secrets?|credentials?|passwords?|permissions?|certificates?|auth\w*|vulnerabilit\w+|security)\b|(?:chmod|chown|encrypt|decrypt)\b`,
    ),
  ],
];

export function refusalOf(instruction: string): string | undefined {
  const [what, command] = NOT_FANNED_OUT.find(([, , pattern]) => pattern.test(instruction.trim())) ?? [];
  return what && `${what} is not fanned out: it needs one owner who sees the whole. Use \`${command}\`.`;
}

export function judgeConditions(instruction: string, items: readonly Candidate[], opinion: Opinion = {}): Condition[] {
  const [ordered] = ORDERED.exec(instruction) ?? [];
  const [coupled = ordered] = ALL_OR_NOTHING.exec(instruction) ?? [];
  const tokens = items.reduce(
    (most, { description }) => Math.max(most, Math.ceil(Buffer.byteLength(description) / 4)),
    0,
  );
  const seconds = items.reduce((least, item) => Math.min(least, expectedSeconds(item)), Number.POSITIVE_INFINITY);
  const unless = (name: string, words: string | undefined, said: boolean | undefined, why: string): Condition => {
    if (said === false) return { name, met: false, why: 'the planner says otherwise' };
    return { name, met: words === undefined, why: words === undefined ? why : `the request says "${words}"` };
  };
  return [
    unless('items are independent', ordered, opinion.independent, 'none refers to another'),
    {
      name: 'each can be stated in 2,000 tokens',
      met: tokens <= STATEMENT_TOKENS,
      why: `the longest is about ${tokens}`,
    },
    unless('results share a schema', undefined, opinion.sameSchema, 'all answer one request'),
    {
      name: 'each takes over 10 seconds',
      met: seconds > WORTH_SECONDS,
      why: `the shortest should take about ${seconds}`,
    },
    unless('one can fail without harming the rest', coupled, opinion.failsAlone, 'they only read'),
  ];
}

/** A guess: an agent's start and its answer, and the reading of a file or the search for what a question is about. */
export function expectedSeconds({ bytes }: Candidate): number {
  return bytes === undefined ? 25 : Math.min(8 + Math.floor(bytes / 1000), 60);
}
