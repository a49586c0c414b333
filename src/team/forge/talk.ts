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
  /** Each writer's last verdict. */
  verdicts: Review[];
}

export async function isWriter(forge: Forge, { login, isBot }: Person): Promise<boolean> {
  return !isBot && (await forge.canWrite(login));
}

export async function readTalk(forge: Forge, { issue, pull }: { issue?: number; pull?: number }): Promise<Talk> {
  const said: Said[] = [];
  for (const on of [issue ?? [], pull ?? []].flat()) {
    let follows: string | undefined;
    for (const comment of await counting(forge, on, await forge.comments(on))) {
      said.push({ ...comment, follows });
      if (comment.mark?.startsWith(ASKING)) follows = comment.mark.slice(ASKING.length);
    }
  }
  if (pull === undefined) return { said, verdicts: [] };
  const { lineComments, reviews: all } = await forge.reviews(pull);
  const reviews = (await counting(forge, pull, all)).filter(({ mark }) => mark === undefined);
  const rulings = reviews.filter(({ verdict }) => verdict !== 'comment');
  // To act on the words of an approval would be to undo it.
  const summaries = reviews.filter(({ verdict, body }) => verdict !== 'approved' && body.trim() !== '');
  return {
    said: [...said, ...summaries, ...(await counting(forge, pull, lineComments))],
    verdicts: [...new Map(rulings.map((review) => [review.author.login, review])).values()],
  };
}

/** Troupe may post as a person or as a bot. Anybody else's mark is not believed, or it could silence a post. */
async function counting<T extends Comment>(forge: Forge, on: number, comments: readonly T[]): Promise<(T & Said)[]> {
  const kept: (T & Said)[] = [];
  for (const comment of comments) {
    const mark = markOf(comment.body);
    if ((mark !== undefined && comment.author.isBot) || (await isWriter(forge, comment.author)))
      kept.push({ ...comment, on, mark });
  }
  return kept;
}

export function byWriters({ said }: Talk): Said[] {
  return said.filter(({ mark }) => mark === undefined);
}

/** What stands above a comment in its thread on a line. */
export function above({ said }: Talk, comment: Said): Said[] {
  const thread = comment.place?.thread;
  return said.slice(0, said.indexOf(comment)).filter(({ place }) => place && place.thread === thread);
}
