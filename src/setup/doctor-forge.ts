import { messageOf } from '../common/errors.js';
import { type ForgeSettings, readSettingsFile } from '../contract/settings.js';
import { whyNoSandbox } from '../sandbox/bubblewrap.js';
import { findHome } from '../store/home.js';
import type { Environment } from '../system/process.js';
import { openRepository } from '../workspace/repository.js';
import type { Finding } from './doctor.js';

/** Nothing where troupe.yaml has no `forge`: a remote alone is no reason to send a token anywhere. */
export async function examineForge(dir: string, env: Environment): Promise<Finding[]> {
  const root = (await findHome(dir).catch(() => undefined))?.root ?? dir;
  const { forge, isSandboxRefused } = await readSettingsFile(root);
  if (!forge) return [];
  const access = await examineAccess(root, env, forge);
  return forge.label ? [access, await examineLabel(forge.label, isSandboxRefused, env)] : [access];
}

async function examineAccess(root: string, env: Environment, settings: ForgeSettings): Promise<Finding> {
  let known = '';
  try {
    const { openForge, requirePush } = await import('../forge/open.js');
    const { use, name, forge, remote } = await openForge({ repository: await openRepository(root), env, settings });
    known = `${name}, on ${use}. `;
    await forge.defaultBranch();
    known += 'The token works. ';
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
