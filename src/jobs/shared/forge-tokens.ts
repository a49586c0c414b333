import { join } from 'node:path';
import { Recent } from '../../common/recent.js';
import { TOKEN_NAMES } from '../../forge/token-names.js';
import type { Session } from '../../session/session.js';
import { hideEverywhere } from '../../system/redact.js';
import { textAt } from '../../workspace/files.js';
import { Git } from '../../workspace/git.js';

const USUAL = [...new Set(Object.values(TOKEN_NAMES).flat())];

/** Which variables may hold the forge's token. With it a worker could push, approve and merge. */
export class ForgeTokens {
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
    const { home, env } = this.session;
    if (text.includes('forge')) {
      const { forge, errors } = await (await import('../../contract/settings.js')).readSettingsFile(home.root);
      if (forge) return forge.tokenEnv ? [forge.tokenEnv] : USUAL;
      // A slip in the file must not hand the token to a run that is under way.
      if (errors.length > 0) return [...USUAL, ...(/token_env\W+(\w+)/.exec(text)?.slice(1) ?? [])];
    }
    if (!home.repository || !USUAL.some((name) => env[name])) return [];
    return (await new Git(home.root).text(['remote'])) ? USUAL : [];
  }
}
