// What each of an escort's acts has at hand.
import type { Job } from '../../actors/job.js';
import { lazily } from '../../common/recent.js';
import { marked } from '../../forge/text/mark.js';
import type { ActOrder } from '../../machines/escort/protocol.js';
import type { Hosting } from '../hosting.js';
import type { Connection } from './connection.js';
import { hasPost, readTalk, type Said, type Talk } from './talk.js';

export interface Errand extends Pick<ActOrder, 'run' | 'brief' | 'pull'> {
  hosting: Hosting;
  connection: Connection;
  job: Job<ActOrder>;
  talk(): Promise<Talk>;
  /** On the pull request, or until there is one on the issue, unless a post with that key is there. `to` is what it answers. */
  post(post: { key: string; body: string; to?: Said }): Promise<void>;
}

export function errandOf(hosting: Hosting, connection: Connection, job: Job<ActOrder>): Errand {
  const { run, brief, pull } = job.input;
  const { forge, hide } = connection;
  const talk = lazily(() => readTalk(forge, { issue: brief.issue?.number, pull }));
  const post: Errand['post'] = async ({ key, body, to }) => {
    const on = to?.on ?? pull ?? brief.issue?.number;
    if (on === undefined || hasPost(await talk(), key)) return;
    // This throws if another host has taken the job over.
    await job.remember({});
    const text = marked(key, hide(body));
    await (to?.place ? forge.reply(on, to, text) : forge.comment(on, text));
    const [heading = ''] = /(?<=^\*\*).*(?=\*\*\n)/.exec(body) ?? ['a reply'];
    hosting.session.notify(`${run}: Posted on ${on === pull ? 'pull request' : 'issue'} ${on}: ${heading}`);
  };
  return { hosting, connection, job, run, brief, pull, talk, post };
}
