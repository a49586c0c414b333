import { z } from 'zod';
import { openQuestions } from '../store/questions.js';
import { listMembers } from '../team/reading.js';
import { summaryOf } from './summary.js';
import { type Tool, tool } from './tool.js';

export const memberTools: Record<string, Tool> = {
  list_members: tool({
    description:
      "The team's members, their domains and their questions to the user. With a name, that member and its notes.",
    input: z.strictObject({ name: z.string().optional() }),
    readOnly: true,
    async run({ name }, { session }) {
      const members = await listMembers(await session(), name);
      return {
        members: name === undefined ? members.map(({ notes: _notes, ...member }) => member) : members,
        questions: await openQuestions((await session()).bus),
      };
    },
  }),

  ask_member: tool({
    description:
      'Asks a member about its domain, and waits for the reply, which may cost a model call. With the status "waiting", the text is its own question to the user, for settle_question.',
    input: z.strictObject({ name: z.string(), text: z.string() }),
    run: async ({ name, text }, { team, signal }) => (await team()).ask(name, text, { signal }),
  }),

  send_member: tool({
    description:
      'Tells a member something, which may cost a model call, and returns what came of it. An owner passes words about a running task on to its worker.',
    input: z.strictObject({ name: z.string(), text: z.string().trim().min(1) }),
    run: async ({ name, text }, { team }) => (await team()).sendAndWait(name, text),
  }),

  settle_question: tool({
    description:
      "Gives the user's word on one of the `questions` that members and the leader have put. If it held up ask_member, the member's reply is waited for.",
    input: z.strictObject({
      question: z.string().describe('Its id.'),
      text: z.string().optional().describe('The answer.'),
      approve: z.boolean().default(false).describe('For a question with a `move`: whether the boundary moves.'),
    }),
    async run({ question, ...ruling }, { team }) {
      const { run, ...settled } = await (await team()).settle(question, ruling, { wait: false });
      return { ...settled, ...(run && { run: summaryOf(run) }) };
    },
  }),
};
