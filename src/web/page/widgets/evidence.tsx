import type { VNode } from 'preact';
import type { Seen } from '../../protocol.js';
import { Log } from './log.js';
import { Mark, Sentence } from './parts.js';

export function EvidenceList({ evidence }: { evidence: Seen[] }): VNode {
  return (
    <div class="evidence">
      {evidence.map(({ item, text }, index) => (
        <details key={index} open={!item.passed}>
          <summary>
            <Mark state={item.passed ? 'accepted' : 'failed'} />
            <span class="unseen">{item.passed ? 'Passed: ' : 'Failed: '}</span>
            <span class="prose">
              <Sentence text={text} />
            </span>
            <span class="tag">{item.kind}</span>
          </summary>
          <dl class="facts">
            {item.tree && <Fact name="Tree" value={item.tree} />}
            {item.kind === 'file' && item.sha256 && <Fact name="sha256" value={item.sha256} />}
            {item.kind === 'export' && item.found && <Fact name="Found" value={item.found} />}
            {item.kind === 'command' && <Fact name="Command" value={item.command} />}
            {item.kind === 'review' &&
              item.findings.map(({ file = 'Finding', line, text }, at) => (
                <Fact key={at} name={line ? `${file}:${line}` : file} value={text} />
              ))}
          </dl>
          {item.kind === 'command' && item.output && <Log text={item.output} label={`Output of ${item.command}`} />}
          {item.kind === 'result' && item.passed && <pre>{JSON.stringify(item.value, null, 2)}</pre>}
        </details>
      ))}
    </div>
  );
}

function Fact({ name, value }: { name: string; value: string }): VNode {
  return (
    <>
      <dt>{name}</dt>
      <dd>
        <code>{value}</code>
      </dd>
    </>
  );
}
