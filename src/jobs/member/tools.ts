// What only a member that is thinking about a letter may do.

import { z } from 'zod';
import { type Tool, tool } from '../../agents/agent.js';
import { digest } from '../../common/slug.js';
import type { Settings } from '../../contract/model.js';
import { readPack } from '../../contract/pack.js';
import { matchesAny } from '../../contract/paths/boundary.js';
import { holderOf } from '../../contract/paths/holders.js';
import { requireGlob } from '../../contract/paths/normalise.js';
import type { JobProgress } from '../shared/meter.js';
import type { Speaker } from '../shared/speaker.js';
import { words } from '../shared/tools/member.js';

export function proposeBoundary(speaker: Speaker, { protectedPaths }: Settings): Tool {
  const { member } = speaker.facts;
  return tool({
    name: 'propose_boundary',
    description:
      "Propose to take over a peer's path, or to give one of yours away. If the peer agrees, the leader records it; if not, a person decides.",
    input: z.object({
      path: words('One file, folder or glob.', 1000),
      reason: words('Why it should move.', 2000),
      to: z.string().optional().describe('Who should have it. Leave it out to mean yourself.'),
    }),
    async call({ path: typed, reason, to = member }) {
      const path = requireGlob(typed);
      if (matchesAny(protectedPaths, path)) throw new Error(`Refused: ${path} is protected.`);
      const from = holderOf(await speaker.runtime.roster.list(), path);
      if (!from) throw new Error(`Nobody owns all of ${path}. A task claims a free path by naming it in \`needs\`.`);
      if (from === to) return `${path} belongs to ${to} already.`;
      if (from !== member && to !== member) throw new Error(`Refused: ${path} is ${from}'s, not yours to give.`);
      const peer = from === member ? to : from;
      const { status, text } = await speaker.ask(peer, reason, { move: { path, from, to } });
      if (status === 'agreed') return text;
      if (status !== 'disputed') throw new Error(`${peer} did not decide. ${text}`);
      return `${peer} does not agree: ${text}\nThe leader has asked a person. Until one approves, ${path} stays with ${from}.`;
    },
  });
}

/** The runs that this thought has started, by their pack, so that one repeated after a crash starts none twice. */
export interface Dispatched {
  dispatched: Record<string, string>;
}

/** It does not wait for the leaf, which may need to ask the member. */
export function dispatchLeaf({ runtime, facts }: Speaker, settings: Settings, progress: JobProgress<Dispatched>): Tool {
  const { member, serves } = facts;
  return tool({
    name: 'dispatch',
    description:
      'Start a leaf that makes one change in your own paths. It runs after you, as a run of its own, and what passes the checks goes to a branch.',
    input: z.object({
      goal: words('What it delivers. It sees nothing of your conversation.'),
      paths: z.array(z.string()).min(1).describe('The files or globs that it may change.'),
      inputs: z.array(z.string()).default([]).describe('Files to read first.'),
      outputs: z.array(z.string()).default([]).describe('Files that must exist afterwards.'),
      checks: z.array(z.string()).default([]).describe('Commands that pass only when it is done.'),
    }),
    async call(order) {
      if (serves)
        throw new Error(`Refused: you are helping the run ${serves.run}, whose plan and budget decide its leaves.`);
      const members = await runtime.roster.list();
      const foreign = [...order.paths, ...order.outputs]
        .map(requireGlob)
        .filter((path) => holderOf(members, path) !== member);
      if (foreign.length > 0)
        throw new Error(`Refused: your leaves work only in your own paths, and these are not: ${foreign.join(', ')}.`);
      const key = digest(JSON.stringify(order));
      const pack = {
        goal: order.goal,
        boundary: order.paths,
        interfaceVersion: key,
        failurePolicy: {},
        inputs: order.inputs.map((file) => ({ file })),
        outputs: order.outputs.map((file) => ({ file })),
        acceptance: order.checks.map((command) => ({ test_passes: command })),
      };
      const run = progress.value.dispatched[key] ?? (await runtime.dispatch(await readPack(pack, member, settings)));
      await progress.save({ dispatched: { ...progress.value.dispatched, [key]: run } });
      return `It is the run ${run}, and has no result yet. \`troupe status ${run}\` shows it, and its branch is troupe/${run}.`;
    },
  });
}
