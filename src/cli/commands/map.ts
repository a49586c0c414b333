import { WORK_FLAGS } from '../command.js';
import type { CommandDefinition } from '../invocation.js';

export const map: CommandDefinition = {
  usage: 'map <instruction> [items...]',
  summary: 'ask one question of many files or items, and join the answers',
  options: {
    '--synthesis <how>': 'concat (default), merge, vote or summarize',
    '--plan-only': 'write .task-manifest/decompose-plan.json and stop',
    '--parallel': 'run items at once even if the conditions are unmet',
    '--text': 'no item is a file, whatever it looks like',
    '--repository': 'let the agent of each file read the whole repository',
    '--item-timeout <time>': 'for one item (default: 120s)',
    '--wave-timeout <time>': 'for each full wave of items (default: 300s)',
    '--detach': 'go on in the background; `status` shows what is new',
  },
  honours: WORK_FLAGS,
  example: `troupe map "List the environment variables that {} reads" 'src/**/*.ts' --synthesis merge`,
  run: async (invocation) => (await import('../flows/run-map.js')).runMap(invocation),
};
