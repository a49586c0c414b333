// What an escort posts of its own. The texts that it is given have had their secrets hidden.
import { clip, LONGEST } from '../../common/caps.js';
import { paragraphs, quoted } from '../../contract/manifest/markup.js';
import { inert, inertBlock, inertCode, inertLine } from '../../forge/text/inert.js';
import type { Question } from '../../machines/escort/protocol.js';
import { withoutLocalPaths } from './local-paths.js';
import { LONGEST_POST, shortened } from './room.js';

const ROOM = LONGEST_POST - 5000;

const QUESTIONS: Record<Question['kind'], { title: string; approve: string; reject: string; language?: string }> = {
  edited: { title: 'Is this what you asked for?', approve: 'work on the text above', reject: 'leave the issue alone' },
  'ci-files': {
    title: 'A change to CI needs approval',
    approve: 'push it',
    reject: 'have its owner take the change back',
    language: 'diff',
  },
  rounds: {
    title: 'Should the team go on?',
    approve: 'allow as many rounds again',
    reject: 'leave what is open to people',
  },
};

/** `shown` is what the question is about. */
export function questionPost({ kind, reason }: Question, shown = ''): string {
  const { title, approve, reject, language } = QUESTIONS[kind];
  return paragraphs(
    `**${title}**`,
    inertLine(reason),
    shown && shortened(shown, ROOM, (text) => inertBlock(text, language)),
    `Here, if you have write access:\n\n- \`/approve\`: ${approve}\n- \`/reject\`: ${reject}`,
  );
}

/** `to` is what it answers, where the forge does not show that above it. */
export function replyPost(
  { owner, text, commit }: { owner: string; text: string; commit?: string },
  to?: string,
): string {
  return paragraphs(
    to ? quoted(inertLine(clip(to, LONGEST.excerpt))) : '',
    shortened(withoutLocalPaths(text), ROOM, inert),
    `From Troupe's ${inertCode(owner)}${commit ? `, who changed it in ${commit}` : ''}.`,
  );
}

export function troublePost(message: string): string {
  return paragraphs('**Troupe is held up, and will try again**', quoted(inert(withoutLocalPaths(message))));
}

export function refusalPost(message: string): string {
  return paragraphs('**Troupe could not do that**', quoted(inert(withoutLocalPaths(message))));
}

export function reminderPost(head: string): string {
  return paragraphs(
    '**This needs approving again**',
    `The approval is of an earlier commit. Troupe merges only the one that was approved, and the head is now ${head}.`,
  );
}

export const GIVEN_UP_POST = paragraphs(
  '**That round was given up**',
  'What it was for is left to people. Troupe goes on with later comments and CI.',
);

/** For an issue with no pull request. `outcome` is a post on what its run ended with, or else the reason. */
export function endPost(outcome: { post: string } | { reason: string }): string {
  const start =
    'post' in outcome ? outcome.post : paragraphs('**Troupe has stopped work on this**', inertLine(outcome.reason));
  return paragraphs(start, 'To begin again, put the label on anew.');
}

export function farewellPost(run: string): string {
  return paragraphs(
    '**Troupe no longer looks after this**',
    `${inertCode(`troupe pr ${run}`)}, in its checkout, takes it up again.`,
  );
}
