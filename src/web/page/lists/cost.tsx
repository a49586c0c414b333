import type { VNode } from 'preact';
import { counted } from '../../../common/counted.js';
import type { CostReport, CostTable, RunHead } from '../../protocol.js';
import { useLoaded } from '../requests.js';
import { Await, Empty } from '../widgets/parts.js';
import { money, tokens } from '../words.js';

export function CostView({ run: { run, cost } }: { run: RunHead }): VNode {
  const loaded = useLoaded<CostReport>('cost', { run }, JSON.stringify(cost));
  if (cost.launches === 0)
    return (
      <Empty title="No model has been called">
        Commands, checks and merging cost no tokens. What agents use appears here.
      </Empty>
    );
  return (
    <section class="sheet" aria-label="Cost">
      <dl class="figures tiles">
        <div>
          <dt>Cost</dt>
          <dd>{money(cost)}</dd>
        </div>
        <div>
          <dt>Tokens in</dt>
          <dd>{tokens(cost.inputTokens)}</dd>
        </div>
        <div>
          <dt>Tokens out</dt>
          <dd>{tokens(cost.outputTokens)}</dd>
        </div>
        <div>
          <dt>Agent calls</dt>
          <dd>{cost.launches}</dd>
        </div>
      </dl>
      {cost.unpriced > 0 && (
        <p class="muted">
          {cost.unpriced} of {counted(cost.launches, 'call')} reported no price.
        </p>
      )}
      <Await loaded={loaded}>
        {(report) =>
          (['member', 'agent', 'task', 'attempt'] as const).map((by) => <Table key={by} by={by} rows={report[by]} />)
        }
      </Await>
    </section>
  );
}

function Table({ by, rows }: { by: string; rows: CostTable }): VNode {
  const most = Math.max(1, ...rows.map((row) => row.inputTokens + row.outputTokens));
  return (
    <table class="table cost">
      <thead>
        <tr>
          <th>By {by}</th>
          <th>
            <span class="unseen">Share of tokens</span>
          </th>
          {['Calls', 'In', 'Out', 'Cost'].map((name) => (
            <th key={name} class="number">
              {name}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <tr key={row.name}>
            <td class="prose">{row.name}</td>
            <td>
              <i class="share" style={{ width: `${((row.inputTokens + row.outputTokens) / most) * 100}%` }} />
            </td>
            {[row.launches, tokens(row.inputTokens), tokens(row.outputTokens), money(row)].map((figure, index) => (
              <td key={index} class="number">
                {figure}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
