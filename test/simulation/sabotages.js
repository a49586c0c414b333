// For each safeguard of chaos/sabotage.js: a seed that fails without it, what it then breaks, and what such a seed holds.
export const trials = {
  fencing: [203, '^(one writer|no stale attempt)', 'strikes=6,ways=freeze,aims=commit,runs=0'],
  deduplication: [3, '^exactly once: .* more than once', 'runs=0,strikes=0'],
  'waiting-for-code': [543, '^nothing set aside: .*no state .*approving', 'change=approving,strikes=0,runs=1'],
  migration: [47, '^nothing left behind: .* halt', 'change=state,runs=0,hosts=1'],
  'awaited-mail': [329, '^nothing set aside: .*"receipt"', 'change=receipt,strikes=0,runs=1,hosts=1'],
  'fitted-timers': [46, '^exactly once: relay-c sent', 'change=after,runs=0,stormMs=2000'],
  'fitted-invocations': [1, '^exactly once: relay-c sent', 'change=invocation,runs=0,stormMs=6000'],
  'doubting-a-lost-claim': [
    4386,
    '^nothing left behind: .* job',
    'falseRefusal=0.2,staleRead=0.3,runs=1,hosts=1,strikes=0',
  ],
  'fresh-senders': [675, '^exactly once: .* more than once', 'flood,staleRead=0.3,runs=0,strikes=0'],
  'fresh-state': [1099, '^fresh reads', 'staleRead=0.3,runs=1,strikes=0,stormMs=15000,fickleness=0,mishaps=0'],
  'fresh-cancel': [2166, '^cancelled work stops', 'staleRead=0.3,runs=1,fickleness=0.2,strikes=0,hosts=1'],
  'repeatable-flush': [10614, '^timers ring', 'aims=clearing,ways=freeze,strikes=6'],
  'rewinding-the-router': [556, '^exactly once: .* never taken', 'rewind,runs=0,strikes=0,hosts=1'],
  'rewinding-receivers': [556, '^exactly once: .* never taken', 'rewind,runs=0,strikes=0,hosts=1'],
  'contained-damage': [24, '^the run ends: host.* cannot be read', 'damage,runs=0,strikes=0'],
  'contained-throws': [3, '^acts once', 'runs=0,strikes=0'],
  'archived-turns': [6930, '^one writer', 'aims=commit,ways=outlast,strikes=6,runs=1,members=false'],
  'archived-jobs': [
    23920,
    '^(no stale attempt|no repeated side effect)',
    'aims=job,ways=outlast,strikes=4,runs=1,members=false',
  ],
};
