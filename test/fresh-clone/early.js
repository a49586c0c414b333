// A chain of agents under `start_early`, whose reviewer rejects some first attempts once others have built on them.

/** The released build knows no such setting, so the seeds that it is tried on draw none. */
export const startsEarly = (seed) => seed > 100 && seed % 3 === 0;

/** What a rejected attempt leaves, and what a worker leaves for as long as it stands on one. Neither may land. */
export const MARKS = ['rejected.txt', 'stale.txt'];

export function withMarks(task, isRejected) {
  const { id, allowed = [], retries } = task;
  const marking = [
    `rm -f ${id}/rejected.txt ${id}/stale.txt`,
    `if ls */rejected.txt > /dev/null 2>&1; then touch ${id}/stale.txt; fi`,
    ...(isRejected ? [`if [ "$TROUPE_ATTEMPT" = 1 ]; then touch ${id}/rejected.txt; fi`] : []),
  ];
  return {
    ...task,
    isRejected,
    allowed: [...allowed, ...MARKS.map((mark) => `${id}/${mark}`)],
    retries: retries + Number(isRejected),
    // The pause lets dependants begin. A draw must hold whether or not they have.
    prelude: `if [ "$TROUPE_ROLE" = reviewer ]; then
  if [ -e ${id}/rejected.txt ]; then sleep 2; echo '{"verdict":"fail","findings":[{"text":"No."}]}'
  else echo '{"verdict":"pass","findings":[]}'; fi > "$TROUPE_REPORT"
  exit
fi
${marking.join('\n')}
`,
  };
}
