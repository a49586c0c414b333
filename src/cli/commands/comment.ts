import { TroupeError } from '../../common/errors.js';
import type { Place } from '../../views/threads.js';
import { EXIT, LIMIT_FLAGS } from '../command.js';
import { goOn } from '../flows/go-on.js';
import type { CommandDefinition, Invocation } from '../invocation.js';

export const comment: CommandDefinition = {
  usage: 'comment [text...]',
  summary: "comment on a run's change, as work for the file's owner; with no text, list the threads",
  options: {
    '--on <place>': 'FILE, FILE:LINE, or FILE:-LINE for a deleted line (default: the whole change)',
    '--reply <thread>': 'go on with a thread',
    '--drop <thread>': "give up the unanswered comments of that thread's round",
    '--run <id>': 'the run (default: the latest)',
  },
  honours: LIMIT_FLAGS,
  example: 'troupe comment --on src/money.ts:12 "Round half to even."',
  async run(invocation) {
    const text = invocation.args.join(' ');
    const [on, thread, dropped] = ['on', 'reply', 'drop'].map((name) => invocation.text(name));
    if ([on, thread, dropped].filter((flag) => flag !== undefined).length > 1)
      throw new TroupeError('usage', 'Give only one of --on, --reply and --drop.');
    if (dropped === undefined ? !text && (on ?? thread) !== undefined : text)
      throw new TroupeError('usage', text ? '--drop takes no text.' : 'Give the text of the comment too.');
    if (!text && dropped === undefined) return list(invocation);

    const [{ describeThreads }, { threadNamed }] = await Promise.all([
      import('../print/threads.js'),
      import('../../team/review/review.js'),
    ]);
    return goOn(
      invocation,
      async (team, options) => {
        const [review, { run }] = await Promise.all([team.review(), team.view(options.run)]);
        const last =
          dropped === undefined ? undefined : threadNamed((await review.read(run)).threads, dropped).comments.at(-1);
        if (last?.state === 'answered')
          throw new TroupeError('usage', `The thread ${dropped} is answered, so there is nothing to drop.`);
        const { round } = last ?? (await review.comment(run, [{ text, thread, ...placeOf(on) }]));
        if (last) await review.drop(run, round);
        const report = await review.follow(run, round, options);
        const { threads } = await review.read(run);
        return { ...report, threads: threads.filter(({ comments }) => comments.some((each) => each.round === round)) };
      },
      { describe: ({ threads }) => describeThreads(threads, invocation.program), interrupted: async () => undefined },
    );
  },
};

async function list(invocation: Invocation): Promise<number> {
  const [{ Threads }, { readRun }, { describeThreads }] = await Promise.all([
    import('../../team/review/threads.js'),
    import('../../store/journal.js'),
    import('../print/threads.js'),
  ]);
  const found = await invocation.read(async (session) => {
    const view = await readRun(session.bus, invocation.text('run'));
    return { run: view.run, threads: await new Threads(session).of(view) };
  });
  invocation.print(
    found,
    () => describeThreads(found.threads, invocation.program) || `The run ${found.run} has no comments.`,
  );
  return EXIT.done;
}

function placeOf(typed: string | undefined): Place {
  const [, path = typed, minus, line] = /^(.+):(-?)([1-9]\d*)$/s.exec(typed ?? '') ?? [];
  return { path: path?.replace(/^\.\//, ''), ...(line && { side: minus ? 'old' : 'new', line: Number(line) }) };
}
