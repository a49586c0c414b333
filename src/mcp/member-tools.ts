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
};
