import { join, resolve } from 'node:path';
import { type Access, joinAccess } from '../../common/access.js';
import { lazily, Recent } from '../../common/recent.js';
import type { Settings } from '../../contract/model.js';
import type { Sandbox, Use } from '../../sandbox/sandbox.js';
import type { Session } from '../../session/session.js';
import type { Environment, Supervisor } from '../../system/process.js';
import { textAt } from '../../workspace/files.js';
import { checkoutsOf } from '../../workspace/locate.js';

const LOGIN_FILES = ['NATS_CREDS', 'NATS_NKEY', 'NATS_KEY'];

/** Gives a host's jobs their sandboxes. */
export class Sandboxes {
  private readonly written = new Recent<Access | undefined>(1);

  constructor(
    private readonly session: Pick<Session, 'home' | 'env' | 'notify'>,
    private readonly env: Environment,
    private readonly supervisor: Supervisor,
  ) {}

  /** Throws where a sandbox is asked for and cannot start. */
  async require(settings: Settings): Promise<void> {
    if (await this.accessFor(settings)) await this.bubblewrap();
  }

  /** Undefined where none is asked for. */
  async open(settings: Settings, use: Use): Promise<Sandbox | undefined> {
    const access = await this.accessFor(settings);
    if (!access) return undefined;
    const { env, supervisor } = this;
    const { root, repository, stateDir } = this.session.home;
    const logins = LOGIN_FILES.flatMap((name) => this.session.env[name] || []).map((path) => resolve(path));
    const checkouts = repository ? [...checkoutsOf(repository), repository.commonDir] : [root];
    const [{ Sandbox }, bubblewrap] = await Promise.all([import('../../sandbox/sandbox.js'), this.bubblewrap()]);
    return new Sandbox({ bubblewrap, env, supervisor, root, checkouts, stateDir, logins }, access, use);
  }

  /** The supervisor for installs and checks. */
  async forChecks(settings: Settings): Promise<Supervisor> {
    return (await this.open(settings, { cachesOf: 'checks' }))?.supervisor ?? this.supervisor;
  }

  private readonly bubblewrap = lazily(async () =>
    (await import('../../sandbox/bubblewrap.js')).workingBubblewrap(this.env),
  );

  /** A run keeps its settings, and also gets what troupe.yaml allows now, so that a denial is mended by a `retry`. */
  async accessFor({ sandbox }: Settings): Promise<Access | undefined> {
    const { root } = this.session.home;
    const { SETTINGS_FILE, readSettingsFile } = await import('../../contract/settings.js');
    const text = textAt(join(root, SETTINGS_FILE)) ?? '';
    const now = await this.written.get(text, async () => {
      const { settings, errors } = await readSettingsFile(root);
      if (sandbox && errors.length > 0)
        this.session.notify(
          `warning: ${SETTINGS_FILE} has a fault, so the sandbox may not allow what it says: ${errors[0]?.message}`,
        );
      return settings.sandbox;
    });
    return sandbox || now ? joinAccess(sandbox, now) : undefined;
  }
}
