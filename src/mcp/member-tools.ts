import { z } from 'zod';
import { listMembers } from '../team/reading.js';
import { type Tool, tool } from './tool.js';

export const memberTools: Record<string, Tool> = {
  list_members: tool({
    description: "The team's members and their domains. With a name, that member and its notes.",
    input: z.strictObject({ name: z.string().optional() }),
    readOnly: true,
    async run({ name }, { session }) {
      const members = await listMembers(await session(), name);
      return { members: name === undefined ? members.map(({ notes: _notes, ...member }) => member) : members };
    },
  }),

  ask_member: tool({
    description:
      'Asks a member about its domain, and waits for the reply, which may cost a model call. With the status "waiting", the text is its own question to the user.',
    input: z.strictObject({ name: z.string(), text: z.string() }),
    run: async ({ name, text }, { team, signal }) => (await team()).ask(name, text, { signal }),
  }),
};
