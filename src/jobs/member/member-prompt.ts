import { nameOf } from '../../bus/subjects.js';
import { shortHash } from '../../common/caps.js';
import { bullets, fenced } from '../../contract/manifest/markup.js';
import { CALLER, describeProposal, isAgent, type Letter } from '../../machines/talk/letter.js';
import { describeAnswers, prompt } from '../shared/prompts.js';
import type { Runtime } from '../shared/runtime.js';
import { describeMember, OUTSIDE_WORD } from '../shared/tools/member.js';
import type { WorkerSetup } from '../shared/worker-setup.js';
import { describeEnded, describeRuns, type Situation } from './situation.js';

export async function memberPrompt(
  runtime: Runtime,
  { reportFile, scratch }: WorkerSetup,
  { member, letter, situation, notes }: { member: string; letter: Letter; situation: Situation; notes: string[] },
): Promise<string> {
  const { commit, standsOn } = situation;
  const landed = standsOn ? `, with all that has landed in the run ${standsOn}` : '';
  const { type, from, text, loan, re, answers } = letter;
  const quoted = (wanted: Letter['type']): string => (type === wanted ? fenced(text) : '');
  const sender = from.startsWith('leaf.')
    ? `the worker of ${letter.serves ? `the task ${letter.serves.task}` : 'a task'}`
    : nameOf(from);
  const asker = from.startsWith(CALLER) ? 'an agent outside the team' : isAgent(from) ? sender : 'a person';
  const isRemote = type === 'reply' && (await runtime.roster.get(nameOf(from)))?.isRemote;
  const replies = `${sender} replies${isRemote ? `. ${OUTSIDE_WORD}` : ':'}`;
  return prompt('member', {
    member: describeMember(await runtime.roster.require(member)),
    runs: await describeRuns(runtime, member, situation, scratch),
    ended: describeEnded(situation),
    files: commit
      ? `the project at commit ${shortHash(commit)}${landed}`
      : 'nothing, as the team has no repository yet',
    notes: bullets(notes),
    question: type === 'question' ? `From ${asker}:\n\n${quoted('question')}` : '',
    message: type === 'message' ? `From ${from === 'user' ? 'a person' : sender}:\n\n${quoted('message')}` : '',
    reply: type === 'reply' ? `${re ? `You wrote:\n\n${fenced(re)}\n\n` : ''}${replies}\n\n${quoted('reply')}` : '',
    proposal:
      type === 'proposal' ? `${loan?.to ?? sender} proposes ${describeProposal(letter)}:\n\n${fenced(text)}` : '',
    changing: prompt(letter.fromOutside ? 'member-no-changes' : 'member-changes', {}).trim(),
    answers: describeAnswers(answers),
    reportFile,
  });
}
