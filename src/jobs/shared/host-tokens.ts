import { join } from 'node:path';
import { Recent } from '../../common/recent.js';
import type { SettingsFile } from '../../contract/settings.js';
import { TOKEN_NAMES } from '../../forge/token-names.js';
import type { Session } from '../../session/session.js';
import { hideEverywhere } from '../../system/redact.js';
import { textAt } from '../../workspace/files.js';
import { Git } from '../../workspace/git.js';

const USUAL = [...new Set(Object.values(TOKEN_NAMES).flat())];

/** That of `troupe a2a`. */
const OWN = 'TROUPE_A2A_TOKEN';

/**
 * Which variables may hold a token that only a host uses. With the forge's a worker could push, approve and merge, with
 * a remote member's speak for the team, and with the team's own approve plans.
 */
export class HostTokens {
  private readonly known = new Recent<readonly string[]>(1);

  constructor(private readonly session: Pick<Session, 'home' | 'env'>) {}

  /** By troupe.yaml and the remotes as they are now. Their values are hidden from then on. */
  async names(): Promise<readonly string[]> {
    const { home, env } = this.session;
    const settings = textAt(join(home.root, 'troupe.yaml')) ?? '';
    const config = home.repository && textAt(join(home.repository.commonDir, 'config'));
    const names = await this.known.get(`${settings}\0${config}`, () => this.find(settings));
    for (const name of names) hideEverywhere(env[name]);
    return names;
  }

  private async find(text: string): Promise<readonly string[]> {
    const { root } = this.session.home;
    const file = /forge|token_env/.test(text)
      ? await (await import('../../contract/settings.js')).readSettingsFile(root)
      : undefined;
    const ofRemotes = file?.remotes.flatMap(({ tokenEnv }) => tokenEnv ?? []) ?? [];
    // A slip in the file must not hand a token to a run that is under way.
    const written = file?.errors.length
      ? [...text.matchAll(/token_env\W+(\w+)/g)].flatMap(([, name]) => name ?? [])
      : [];
    return [OWN, ...ofRemotes, ...written, ...(await this.ofForge(text, file))];
  }

  private async ofForge(text: string, file: SettingsFile | undefined): Promise<readonly string[]> {
    const { home, env } = this.session;
    if (file?.forge) return file.forge.tokenEnv ? [file.forge.tokenEnv] : USUAL;
    if (file?.errors.length && text.includes('forge')) return USUAL;
    if (!home.repository || !USUAL.some((name) => env[name])) return [];
    return (await new Git(home.root).text(['remote'])) ? USUAL : [];
  }
}
