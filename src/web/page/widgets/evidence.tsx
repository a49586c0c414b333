import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { limits } from '../../../common/limits.js';
import type { CommandEvidence } from '../../../evidence/command.js';
import type { Seen } from '../../protocol.js';
import { Folded } from './folded.js';
import { Log } from './log.js';
import { Mark, Sentence } from './parts.js';
import { Some } from './some.js';
import { inKilobytes, StoredLog } from './stored-log.js';

const PASSES_AT_FIRST = 20;

export function EvidenceList({ evidence }: { evidence: Seen[] }): VNode {
  // No failure lies behind the button.
  const first = Math.max(PASSES_AT_FIRST, evidence.findLastIndex(({ item }) => !item.passed) + 1);
  return (
    <div class="evidence">
      <Some all={evidence} first={first}>
        {(seen, index) => <Item key={`${index} ${seen.item.tree}`} {...seen} />}
      </Some>
    </div>
  );
}

function Item({ item, text }: Seen): VNode {
  return (
    <details open={!item.passed}>
      <summary>
        <Mark state={item.passed ? 'accepted' : 'failed'} />
        <span class="unseen">{item.passed ? 'Passed: ' : 'Failed: '}</span>
        <span class="prose">
          <Folded text={text} as={Sentence} />
        </span>
        <span class="tag">{item.kind}</span>
      </summary>
      <dl class="facts">
        {item.tree && <Fact name="Tree" value={item.tree} />}
        {item.kind === 'file' && item.sha256 && <Fact name="sha256" value={item.sha256} />}
        {item.kind === 'export' && item.found && <Fact name="Found" value={item.found} />}
        {item.kind === 'command' && <Fact name="Command" value={item.command} />}
        {item.kind === 'boundary' && item.paths.length > 0 && <Fact name="Refused" value={item.paths.join('\n')} />}
        {item.kind === 'command' && item.knownFailures && (
          <Fact name="Red on the base" value={item.knownFailures.join('\n')} />
        )}
        {item.kind === 'review' &&
          item.findings.map(({ file = 'Finding', line, text }, at) => (
            <Fact key={at} name={line ? `${file}:${line}` : file} value={text} />
          ))}
      </dl>
      {item.kind === 'command' && item.output && <Output {...item} />}
      {item.kind === 'result' && item.passed && (
        <pre>
          <Folded text={JSON.stringify(item.value, null, 2) ?? ''} />
        </pre>
      )}
    </details>
  );
}

function Output({ command, output, logged }: CommandEvidence): VNode {
  const [showsAll, setShowsAll] = useState(false);
  const label = `Output of ${command}`;
  if (logged && showsAll) {
    const { file, ...stretch } = logged;
    return <StoredLog key={`${file} ${stretch.from}`} file={file} stretch={stretch} label={label} />;
  }
  return (
    <>
      {logged && (
        <p class="cut">
          <span>This is the end of {inKilobytes(logged.to - logged.from)} of output.</span>
          <button type="button" class="chip" onClick={() => setShowsAll(true)}>
            Show earlier
          </button>
        </p>
      )}
      {/* An install's evidence, and what an earlier Troupe stored, names no place in a log. */}
      {!logged && output.length > limits.outputTailBytes * 0.9 && (
        <p class="cut">This may be only its end. The task's Output, or the logs under Checks, have all of it.</p>
      )}
      <Log text={output} label={label} />
    </>
  );
}

function Fact({ name, value }: { name: string; value: string }): VNode {
  return (
    <>
      <dt>{name}</dt>
      <dd>
        <code class="prose">
          <Folded text={value} />
        </code>
      </dd>
    </>
  );
}
