import { messageOf } from '../common/errors.js';
import { printableLine } from '../common/printable.js';
import { type ForgeSettings, readSettingsFile } from '../contract/settings.js';
import { readPlace } from '../forge/locate.js';
import { tokenNamesFor } from '../forge/token.js';
import { whyNoSandbox } from '../sandbox/bubblewrap.js';
import { findHome } from '../store/home.js';
import type { Environment } from '../system/process.js';
import { openRepository } from '../workspace/repository.js';
import type { Finding } from './doctor.js';

/** No host is asked where troupe.yaml has no `forge`: a remote alone is no reason to send a token anywhere. */
export async function examineForge(dir: string, env: Environment): Promise<Finding[]> {
  const root = (await findHome(dir).catch(() => undefined))?.root ?? dir;
  const { forge, isSandboxRefused, errors } = await readSettingsFile(root);
  if (!forge) return errors.length > 0 ? [] : examineRemote(root, env);
  const access = await examineAccess(root, env, forge);
  return forge.label ? [access, await examineLabel(forge.label, isSandboxRefused, env)] : [access];
}

async function examineRemote(root: string, env: Environment): Promise<Finding[]> {
  const place = await readPlace(root, env).catch(() => undefined);
  if (!place) return [];
  const { use, url, repository } = place;
  const names = (use ? [use] : (['gitea', 'github'] as const)).flatMap((kind) => tokenNamesFor({ use: kind, url }));
  const set = names.find((name) => env[name]?.trim());
  const orGh = !use || use === 'github' ? ' On GitHub, the login of `gh` will do.' : '';
  const message = [
    `\`troupe pr\` would use ${new URL(url).host}/${repository}, ${use ? `on ${use}` : 'once it has asked that host which forge it is'}.`,
    set ? `${set} is set.` : `No token is in ${names.join(' or ')}.${orGh}`,
    'To have doctor try it, put `forge: {}` in troupe.yaml.',
  ];
  return [{ name: 'forge', status: 'note', message: printableLine(message.join(' ')) }];
}

async function examineAccess(root: string, env: Environment, settings: ForgeSettings): Promise<Finding> {
  let known = '';
  try {
    const { openForge, requirePush } = await import('../forge/open.js');
    const { use, name, forge, remote } = await openForge({ repository: await openRepository(root), env, settings });
    known = `${name}, on ${use}. `;
    await forge.defaultBranch();
    known += 'The token can read it. ';
    await requirePush({ name, forge, remote });
    return { name: 'forge', status: 'ok', message: `${known}Troupe may push.` };
  } catch (error) {
    return { name: 'forge', status: 'problem', message: known + messageOf(error) };
  }
}

async function examineLabel(label: string, isSandboxRefused: boolean, env: Environment): Promise<Finding> {
  const name = 'forge label';
  const taken = `\`troupe host\` takes the issues labelled ${JSON.stringify(label)}`;
  if (isSandboxRefused)
    return { name, status: 'note', message: `${taken}, and by \`sandbox: false\` works on them with your rights.` };
  const why = await whyNoSandbox(env);
  if (!why) return { name, status: 'ok', message: `${taken}, and works on them in the sandbox.` };
  const message = `${taken} only in a sandbox. ${why} Or say \`sandbox: false\` in troupe.yaml, to give that work your rights.`;
  return { name, status: 'problem', message };
}
