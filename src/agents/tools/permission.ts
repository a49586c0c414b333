import { redactor } from '../../system/redact.js';
import type { AgentCall } from '../agent.js';
import { confined } from './confine.js';

const SHOWN_LENGTH = 1000;
const YES = /^\s*(?:y|yes|ok|okay|allow|approved?)[\s.!]*$/i;

export interface PermissionRequest {
  /** What the agent wants to do, as a person would be shown it. */
  action: string;
  /** Whether it is the usual work of a coding agent: reading, editing or running a command. */
  ordinary: boolean;
  paths: readonly string[];
}

/** Grants ordinary work in the worktree. For anything else a person decides, and only a plain yes allows it. */
export async function permit(
  call: AgentCall,
  request: PermissionRequest,
): Promise<{ granted: boolean; answer?: string }> {
  const places = await Promise.all(request.paths.map((path) => confined(call, path).catch(() => undefined)));
  if (request.ordinary && places.every(Boolean)) return { granted: true };
  const action = redactor(call.env)(request.action).slice(0, SHOWN_LENGTH);
  const answer = await call.askPerson(`The agent asks for permission: ${action}\nAllow it? Answer yes or no.`);
  return { granted: YES.test(answer), answer };
}
