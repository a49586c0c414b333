// A package manager's settings, less the keys and the proxy, and with the registries that they name.
import { isAbsolute } from 'node:path';
import { parse as parseToml, stringify as toToml } from 'smol-toml';
import { parse as parseYaml, stringify as toYaml } from 'yaml';
import { withoutCredentials } from '../../system/redact.js';
import { hostsIn } from '../hosts.js';
import { textOf } from '../users-checkout.js';

export interface SettingsFile {
  path: string;
  text: string;
  hosts: string[];
  /** Certificates and folders of packages. */
  files: string[];
  /** Whether a key was taken out. */
  hadKey: boolean;
  /** Those from which it takes a key. */
  keyVariables: string[];
  registryVariables: string[];
}

type Format = 'lines' | 'toml' | 'yaml';

export const KEY_NAME = /token|passw|passphrase|secret|auth(_?ident|orization)?$|key$|(^|[:._-])(pass|pat|pwd)$/i;
/** The user's cannot be reached from a sandbox, which has its own. */
const PROXY_NAME = /(^|[._-]|https?|non?)proxy(host|hosts|port|user)?$/i;
const REGISTRY_NAME = /registry(server)?$|index([-_]url)?$|find[-_]links$|mirror$|^(GOPROXY|GOSUMDB|disturl)$/i;
/** In these tables each entry is a registry. */
const REGISTRY_PATH = /(^|\.)(index|registry|source|pypi(\.[^.]+)?)\.url$|^install\.scopes\./;
const FILE_NAME = /^(cafile|cert|cainfo|(https)?caFilePath|find-links)$/i;
const REFERENCE = /^["']?\$(?:\{(\w+)(?:\?|:?-)?\}|([A-Z_]+))["']?$/;
/** A name and its value, with the lines that continue it. Yarn 1 has a space between the two. */
const ENTRY =
  /^[ \t]*("[^"\n]*"|[/@][^\s=]+|[^\s=:]+)[ \t]*[=:]?[ \t]*((?:\\\n|.)*(?:\n[ \t]+[^\s=?]+(?:\?\S*)?[ \t]*$)*)/gm;

/** None if it is not there, or cannot be parsed: its keys could not be told from the rest. */
export function readSettingsFile(path: string, format: Format): SettingsFile[] {
  const written = textOf(path)?.replaceAll('\r\n', '\n');
  if (written === undefined) return [];
  const file: SettingsFile = madeFile(path, '');

  /** The value that a sandbox has. */
  const keep = (names: string[], value: string): string | undefined => {
    // A variable in Cargo's settings may be a table.
    const name = names.findLast((each) => each !== 'value') ?? '';
    if (PROXY_NAME.test(name)) return undefined;
    const variable = REFERENCE.exec(value.trim())?.slice(1).join('');
    if (KEY_NAME.test(name) && !/^(true|false)$/.test(value)) {
      if (variable) file.keyVariables.push(variable);
      else {
        file.hadKey = true;
        return undefined;
      }
    }
    const plain = withoutCredentials(value);
    if (plain !== value) file.hadKey = true;
    if (REGISTRY_NAME.test(name) || REGISTRY_PATH.test(names.join('.'))) {
      file.hosts.push(...hostsIn(plain));
      if (variable) file.registryVariables.push(variable);
    }
    if (FILE_NAME.test(name)) file.files.push(...plain.split(/["\s]+/).filter(isAbsolute));
    return plain;
  };
  const prune = (names: string[], value: unknown): unknown => {
    if (typeof value === 'string') return keep(names, value);
    if (typeof value === 'number') return keep(names, String(value)) === undefined ? undefined : value;
    if (Array.isArray(value)) return value.map((each) => prune(names, each)).filter((each) => each !== undefined);
    if (typeof value !== 'object' || value === null || value instanceof Date) return value;
    const entries = Object.entries(value).map(([name, each]) => [
      withoutCredentials(name),
      prune([...names, name], each),
    ]);
    return Object.fromEntries(entries.filter(([, each]) => each !== undefined));
  };
  const pruneEntry = (entry: string, spelt: string, value: string): string => {
    const name = spelt.replace(/^"|"$/g, '');
    return keep([name], value) === undefined ? '' : withoutCredentials(entry);
  };

  try {
    if (format === 'toml') file.text = `${toToml(prune([], parseToml(written)))}\n`;
    else if (format === 'yaml') file.text = toYaml(prune([], parseYaml(written, { logLevel: 'error' }) ?? {}));
    else file.text = written.replace(/^[ \t]*[#;].*\n?/gm, '').replace(ENTRY, pruneEntry);
  } catch {
    return [];
  }
  return [file];
}

/** One that a sandbox has also where the user has none. */
export function madeFile(path: string, text: string, from?: Partial<SettingsFile>): SettingsFile {
  return { hosts: [], files: [], hadKey: false, keyVariables: [], registryVariables: [], ...from, path, text };
}
