import { mkdirSync, mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { type Access, type Denial, joinAccess, type Sandboxed, sandboxedWith } from '../common/access.js';
import { messageOf } from '../common/errors.js';
import { hostRule } from '../contract/hosts.js';
import { scratchDir } from '../system/cache.js';
import { argumentsOf } from '../system/child.js';
import { homeOf } from '../system/folders.js';
import type { Enclosure, Environment, ProcessResult, ProcessSpec, Supervisor } from '../system/process.js';
import { redactor } from '../system/redact.js';
import { adding } from '../system/supervisor.js';
import { removeTree } from '../workspace/files.js';
import { bubblewrapCommand } from './bubblewrap.js';
import { Denials, MOST_DENIALS } from './denials.js';
import { Doors, PROXY_VARIABLES } from './doors.js';
import { closedFolders, mountsFor, type Places, resolved, type Wanted } from './files.js';
import { forgeLogins } from './forge-logins.js';
import { allowance } from './hosts.js';
import { follow, isMachines, lookingOnce } from './mounts.js';
import { NEEDLESS_HOSTS } from './package-managers.js';
import { projectNeeds } from './project-needs.js';
import { keptVariables } from './variables.js';

/** bubblewrap tells of an end by a signal as a shell does. No program exits with those of SIGABRT, KILL and SEGV itself. */
const SIGNALLED = [134, 137, 139];
/** As root, tar gives files to their recorded owners, of whom a sandbox knows none. */
const AS_ROOT = process.getuid?.() === 0 ? { TAR_OPTIONS: '--no-same-owner' } : {};

/** What is the same for all of a host's sandboxes. */
export interface Machine extends Omit<Places, 'home'> {
  bubblewrap: string;
  supervisor: Supervisor;
  /** The user's variables. */
  env: Environment;
}

/** Without `own`, each command has a home and a temporary folder that go when it ends. */
export type Use = Pick<Wanted, 'cachesOf'> & { own?: string };

/** Runs each process in a sandbox, with what its own `access` and the user's settings, `widened`, allow. */
export class Sandbox {
  readonly supervisor: Supervisor;
  private denied: Denial[] = [];
  private readonly places: Places;

  constructor(
    private readonly machine: Machine,
    private readonly widened: Access,
    private readonly use: Use,
  ) {
    const { supervisor, env } = machine;
    this.places = { ...machine, home: homeOf(env) };
    const enclosing = adding(supervisor, (spec) => ({ enclose: () => lookingOnce(() => this.enclose(spec)) }));
    this.supervisor = { ...enclosing, isSandboxed: true };
  }

  /** Of all its processes so far. */
  get seen(): Sandboxed {
    return sandboxedWith(this.denied, this.widened);
  }

  private enclose(spec: ProcessSpec): Enclosure {
    mkdirSync(scratchDir(), { recursive: true });
    const own = this.use.own ?? mkdtempSync(join(scratchDir(), 'command-'));
    const { machine, places, widened } = this;
    const { home, root } = places;
    const packages = projectNeeds(machine.env, places, resolved(places, widened.write));
    const granted = joinAccess(packages.access, spec.access);
    const { network, env: allowed } = joinAccess(granted, widened);
    const { standIns, needlessHosts = [] } = spec;
    const wanted = { own, standIns, granted, widened, forgeLogins: forgeLogins(machine.env, home) };
    const mounts = mountsFor(places, { ...packages, ...this.use, ...wanted });
    const kept = keptVariables(spec.env, machine.env, allowed, packages.variables);
    const env = { ...AS_ROOT, ...packages.env(kept), ...PROXY_VARIABLES, TMPDIR: '/tmp' };
    const rules = network.flatMap((each) => hostRule(each) ?? []);
    const denials = new Denials({
      mounts,
      cwd: spec.cwd,
      home: follow(home),
      root: follow(root),
      closed: closedFolders(places),
      withheld: new Set(Object.keys(spec.env).filter((name) => spec.env[name] !== undefined && !(name in env))),
      mayReach: (host, port) => allowance(rules, host, port) !== undefined,
    });
    const needless = [...NEEDLESS_HOSTS, ...needlessHosts];
    const doors = new Doors(rules, (rule) => needless.includes(rule) || denials.note('network', rule));
    return {
      command: bubblewrapCommand(machine.bubblewrap, mounts, spec.cwd, doors.launcher(argumentsOf(spec))),
      env,
      onMessage: (message, handle) => doors.take(message, handle),
      onOutput: (text) => denials.hear(text),
      close: async (result) => {
        doors.close();
        // What cannot be removed now goes with `troupe clean`.
        if (!this.use.own) await removeTree(own).catch(messageOf);
        denials.end(result.exitCode !== 0 && typeof spec.command === 'string' ? spec.command : '');
        const keys = result.exitCode === 0 ? [] : packages.keysFor(result.output, kept);
        for (const { kind, what, allow } of keys)
          if (kind === 'env' || !isMachines(mounts.at(follow(what)))) denials.note(kind, what, allow);
        return {
          ...asOutside(result, doors.areOpen),
          sandbox: sandboxedWith(this.keep(denials.list, spec.env), widened),
        };
      },
    };
  }

  private keep(found: readonly Denial[], env: Environment): Denial[] {
    const hide = redactor({ ...this.machine.env, ...env });
    const denied = found.map(({ kind, what, allow }) => ({
      kind,
      what: hide(what),
      ...(allow && { allow: hide(allow) }),
    }));
    const all = new Map([...this.denied, ...denied].map((each) => [`${each.kind} ${each.what}`, each]));
    this.denied = [...all.values()].slice(-MOST_DENIALS);
    return denied;
  }
}

/** The result that the same end would have had with no sandbox. */
function asOutside(result: ProcessResult, hasBegun: boolean): ProcessResult {
  const { ended, exitCode, output } = result;
  if (ended === 'exited' && exitCode !== 0 && !hasBegun)
    return { ...result, ended: 'unstartable', exitCode: null, output: `The sandbox cannot start. ${output}` };
  if (exitCode === 127 && /^sandbox: .*not found\n$/.test(output))
    return { ...result, ended: 'unstartable', exitCode: null };
  return SIGNALLED.includes(exitCode ?? 0) ? { ...result, exitCode: null } : result;
}
