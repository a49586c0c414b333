import type { VNode } from 'preact';
import type { MailMoment } from '../../../views/history.js';
import { clock } from '../words.js';
import { Folded } from './folded.js';

type Mail = Omit<MailMoment, 'kind'> & { id?: string | number };

export function MailList({ mail, when = clock }: { mail: Mail[]; when?: (at: string) => string }): VNode {
  return (
    <ol class="mail-list">
      {mail.map(({ id, at, from, to, type, gist }, index) => (
        <li key={id ?? index}>
          <time dateTime={at}>{when(at)}</time>
          <span class="between" title={`${whoIs(from)} → ${whoIs(to)}`}>
            <b class="clip">{whoIs(from)}</b> → <b class="clip">{whoIs(to)}</b>
          </span>
          <span class="tag clip" title={type}>
            {type}
          </span>
          {gist && (
            <span class="prose">
              <Folded text={gist} />
            </span>
          )}
        </li>
      ))}
    </ol>
  );
}

export function whoIs(name: string): string {
  return name === 'user' ? 'you' : name;
}
