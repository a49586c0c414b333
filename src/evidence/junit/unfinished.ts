// Vitest lists the tests of a crashed worker as if they had passed, but in no time at all.

/** By the `time` of a test and of its file. */
export type IsUnfinished = (test: string | undefined, file: string | undefined) => boolean;

export function unfinishedIn(xml: string): IsUnfinished {
  if (!/<testsuites[^>]* name="vitest/.test(xml)) return () => false;
  if (/<test(suite|case) [^<]* time="\d+\.\d{4}/.test(xml)) return (test) => test === '0';
  // Up to 2.0 it counts whole milliseconds, so a quick test takes none. Where a file took one, a file may take none too.
  const hasQuickFiles = /<testsuite [^<]* time="0\.001"/.test(xml);
  return (test, file) => test === '0' && file === '0' && !hasQuickFiles;
}
