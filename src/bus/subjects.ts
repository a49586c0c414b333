import { digest } from '../common/slug.js';

/** Who sends or gets a message: `leader`, `member.<name>`, `leaf.<id>` or `user`. */
export type Address = string;

const PLAIN = /^[A-Za-z0-9_-]+$/;
// A subject shares the server's 4 KB control line with others.
const LONGEST_PLAIN = 1000;
const LONGEST_ESCAPED = 200;

export const memberAddress = (name: string): Address => `member.${name}`;

/** The name in a member's address; any other address as it is. */
export function nameOf(address: Address): string {
  return address.replace(/^member\./, '');
}

/** The address for a name that a person or a machine gave, which may be `leader`. */
export function addressOf(name: string): Address {
  return name === 'leader' ? name : memberAddress(name);
}

/** Any text as exactly one token of a subject or key. Different texts give different tokens. */
export function token(name: string): string {
  if (PLAIN.test(name) && name.length <= LONGEST_PLAIN) return name;
  const escaped = name.replace(/[^A-Za-z0-9_-]/g, (unit) => `=${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
  const fits = escaped.length > 0 && escaped.length <= LONGEST_ESCAPED;
  return fits ? escaped : `${escaped.slice(0, 60)}==${digest(escaped, 32)}`;
}

export function fromToken(text: string): string {
  return text.replace(/=([0-9a-f]{4})/g, (_, unit: string) => String.fromCharCode(Number.parseInt(unit, 16)));
}

/** An address as it stands in a subject or key. */
export function addressPath(address: Address): string {
  const dot = address.indexOf('.');
  return dot < 0 ? token(address) : `${token(address.slice(0, dot))}.${token(address.slice(dot + 1))}`;
}

/** Where one team's things are on a server. The conversation is under `team.`, Troupe's own traffic under `troupe.`. */
export class Subjects {
  private readonly talk: string;
  private readonly internal: string;
  private readonly prefix: string;

  constructor(readonly team: string) {
    this.talk = `team.${token(team)}`;
    this.internal = `troupe.${token(team)}`;
    // Streams are folders on the server, so their names must differ in more than letter case.
    const plain = /^[a-z0-9-]{1,60}$/.test(team);
    this.prefix = `troupe_${plain ? team : `${team.replace(/[^A-Za-z0-9]+/g, '-').slice(0, 40)}_${digest(token(team), 8)}`}`;
  }

  inbox(address: Address): string {
    return `${this.talk}.${addressPath(address)}.inbox`;
  }

  get inboxes(): string[] {
    return ['leader', 'member.*', 'leaf.*'].map((path) => `${this.talk}.${path}.inbox`);
  }

  get conversation(): string {
    return `${this.talk}.>`;
  }

  /** Whose inbox a subject is. A name so long that it was shortened cannot be told from its subject. */
  addressAt(inbox: string): Address {
    return fromToken(inbox.slice(this.talk.length + 1, -'.inbox'.length));
  }

  event(kind: string): string {
    return `${this.talk}.event.${kind}`;
  }

  journal(name: string): string {
    return `${this.internal}.journal.${token(name)}`;
  }

  get journals(): string {
    return `${this.internal}.journal.*`;
  }

  /** Which log stores one of the team's inboxes, events or journals. */
  logOf(subject: string): 'mail' | 'events' | 'journal' {
    if (subject.startsWith(this.internal)) return 'journal';
    return subject.startsWith('.event.', this.talk.length) ? 'events' : 'mail';
  }

  service(name: string): string {
    return `${this.internal}.service.${name}`;
  }

  storage(what: 'mail' | 'events' | 'journal' | 'state' | 'blobs'): string {
    return `${this.prefix}_${what}`;
  }
}
