import type { VNode } from 'preact';
import type { LimitsShown } from '../../protocol.js';
import { useLoaded } from '../requests.js';
import { Choices } from '../widgets/controls.js';
import { Advice, useNow } from '../widgets/parts.js';

// Other runs spend and pause too, and the feed follows only one.
const ASK_EVERY_MS = 5000;

/** The limits of the whole team, if it has any. */
export function Limits({ version }: { version: unknown }): VNode | null {
  const { value } = useLoaded<LimitsShown>('limits', {}, `${version} ${useNow(true, ASK_EVERY_MS)}`);
  if (!value?.lines.length) return null;
  return (
    <section class="limits muted" aria-label="The team's limits">
      <p>
        <Advice text={value.lines.join(' ')} />
      </p>
      {value.holdsBack && <Choices choices={[{ label: 'Resume', act: () => ({ act: 'lift' }) }]} />}
    </section>
  );
}
