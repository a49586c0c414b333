// What the team, and each member, says of itself.
import { A2A_PROTOCOL_VERSION, AgentCard } from '@a2a-js/sdk';
import { TroupeError } from '../common/errors.js';
import { packageVersion } from '../common/package-path.js';
import { enrolDeclared, requireMember } from '../session/known-member.js';
import type { Session } from '../session/session.js';
import type { RosterEntry } from '../store/roster.js';

const version = packageVersion();

const TEAM =
  'A team of coding agents at work on one git repository. A message is a goal: the team plans it, asks you to approve the plan, and delivers a branch with the evidence of its checks. To ask a member a question instead, put the id of its skill in metadata.member.';

/** For one who has no token: how to call, and nothing of the team. */
export function publicCard(url: string): AgentCard {
  const description = 'A team of coding agents, or one of its members. Send its token to read the whole card.';
  return card(url, { name: 'Troupe', description, skills: [] });
}

/** By the roster and troupe.yaml as they are now. Throws if there is no such member. */
export async function cardOf(session: Session, url: string, member: string | undefined): Promise<AgentCard> {
  const { roster, name } = session;
  await enrolDeclared(session);
  if (member === undefined) {
    const skills = (await roster.list()).filter(({ isRemote }) => !isRemote).map(skillOf);
    return card(url, { name, description: TEAM, skills });
  }
  const skill = skillOf(await requireServed(session, member));
  return card(url, { name: member, description: skill.description, skills: [skill] });
}

/** A remote member is not served onward, or a caller would speak to it under this team's token. */
export async function requireServed(session: Session, member: string): Promise<RosterEntry> {
  const entry = await requireMember(session, member);
  if (!entry.isRemote) return entry;
  throw new TroupeError('unknown-member', `${JSON.stringify(member)} is an agent outside this team. Ask it yourself.`);
}

function skillOf({ name, domain }: RosterEntry): { id: string; name: string; description: string; tags: string[] } {
  return { id: name, name, description: domain || `The member ${name}.`, tags: ['member'] };
}

function card(url: string, about: object): AgentCard {
  return AgentCard.fromJSON({
    ...about,
    version,
    supportedInterfaces: [{ url, protocolBinding: 'JSONRPC', protocolVersion: A2A_PROTOCOL_VERSION }],
    capabilities: { streaming: true, pushNotifications: false, extendedAgentCard: true },
    securitySchemes: { token: { httpAuthSecurityScheme: { scheme: 'Bearer' } } },
    securityRequirements: [{ schemes: { token: { list: [] } } }],
    defaultInputModes: ['text/plain'],
    defaultOutputModes: ['text/plain', 'application/json'],
  });
}
