// What has been said on an issue and its pull request, as far as it counts.
import type { Comment, Forge, Person, Review } from '../../forge/forge.js';
import { markOf } from '../../forge/text/mark.js';

/** Begins the mark of a post that asks something. The question's key follows. */
export const ASKING = 'ask-';

export interface Said extends Comment {
  /** The number of the issue or pull request. */
  on: number;
  /** Set on Troupe's own posts. */
  mark?: string;
  /** The key of the last question that Troupe posted above it. A comment on a line answers none. */
  follows?: string;
}

export interface Talk {
  /** By writers and by Troupe, oldest first in each conversation. */
  said: Said[];
  /** The key of the last question that Troupe posted. */
  asked?: string;
  /** Each writer's last verdict. */
  verdicts: Review[];
}

export async function isWriter(forge: Forge, { login, isBot }: Person): Promise<boolean> {
  return !isBot && (await forge.canWrite(login));
}

export async function readTalk(forge: Forge, { issue, pull }: { issue?: number; pull?: number }): Promise<Talk> {
  const said: Said[] = [];
  let asked: string | undefined;
  for (const on of [issue ?? [], pull ?? []].flat()) {
    let follows: string | undefined;
    for (const comment of await counting(forge, on, await forge.comments(on))) {
      said.push({ ...comment, follows });
      if (comment.mark?.startsWith(ASKING)) follows = comment.mark.slice(ASKING.length);
    }
    asked = follows ?? asked;
  }
  if (pull === undefined) return { said, asked, verdicts: [] };
  const { lineComments, reviews: all } = await forge.reviews(pull);
  const reviews = (await counting(forge, pull, all)).filter(({ mark }) => mark === undefined);
  const rulings = reviews.filter(({ verdict }) => verdict !== 'comment');
  // To act on the words of an approval would be to undo it.
  const summaries = reviews.filter(({ verdict, body }) => verdict !== 'approved' && body.trim() !== '');
  return {
    said: [...said, ...summaries, ...(await counting(forge, pull, lineComments))],
    asked,
    verdicts: [...new Map(rulings.map((review) => [review.author.login, review])).values()],
  };
}

/**
 * Troupe may post as a person, a bot's account or an installed app, whose name nobody can choose. Any other mark is not
 * believed: it could silence a post, turn an approval to another question, or pass for an owner's words.
 */
async function counting<T extends Comment>(forge: Forge, on: number, comments: readonly T[]): Promise<(T & Said)[]> {
  const kept: (T & Said)[] = [];
  for (const comment of comments) {
    const mark = markOf(comment.body);
    const { author } = comment;
    const isApp = author.isBot && author.login.endsWith('[bot]');
    const counts = mark === undefined ? await isWriter(forge, author) : isApp || (await forge.canWrite(author.login));
    if (counts) kept.push({ ...comment, on, mark });
  }
  return kept;
}

/** A question counts only while it is the last. */
export function hasPost({ said, asked }: Talk, key: string): boolean {
  return key.startsWith(ASKING) ? asked === key.slice(ASKING.length) : said.some(({ mark }) => mark === key);
}

export function byWriters({ said }: Talk): Said[] {
  return said.filter(({ mark }) => mark === undefined);
}

/** What stands above a comment in its thread on a line. */
export function above({ said }: Talk, comment: Said): Said[] {
  const thread = comment.place?.thread;
  return said.slice(0, said.indexOf(comment)).filter(({ place }) => place && place.thread === thread);
}
