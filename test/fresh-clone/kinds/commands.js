// Checks whose verdict depends on how they are started.

/** The work is one line in one file. */
function oneLine(dir, check, bad, files = {}) {
  return {
    files: { [`${dir}/code.txt`]: 'old\n', ...files },
    outputs: [`${dir}/code.txt`],
    checks: [check],
    good: [`echo new > ${dir}/code.txt`],
    bad: [`echo '${bad}' > ${dir}/code.txt`],
  };
}

// The old file fails the lint, so a check that compares with too much is red.
const lintSince = (revision) => (dir) =>
  oneLine(dir, `for f in $(git diff --name-only ${revision} -- ${dir}); do ! grep FIXME $f || exit 1; done`, 'FIXME', {
    [`${dir}/legacy.txt`]: 'FIXME\n',
  });

export const branches = {
  main: lintSince('main'),
  mergeBase: lintSince('main...HEAD'),
  remote: lintSince('origin/main'),
  diffCheck: (dir) => oneLine(dir, `git diff --check main -- ${dir}`, 'new  '),
};

export const lines = {
  firstFails: (dir) => oneLine(dir, `grep -v BUG ${dir}/code.txt\ntest -f ${dir}/code.txt`, 'BUG'),
  middleFails: (dir) => oneLine(dir, `cd ${dir}\nfile=code.txt\ngrep -v BUG $file\necho passed\n`, 'BUG'),
  inLoop: (dir) => oneLine(dir, `for f in ${dir}/code.txt README.md; do\n  grep -v BUG $f\ndone\n`, 'BUG'),
};

export const ci = {
  stricter: (dir) => oneLine(dir, `test "$CI" != true || ! grep only ${dir}/code.txt`, 'test.only'),
  required: (dir) => oneLine(dir, `test "$CI" = true && ! grep BUG ${dir}/code.txt`, 'BUG'),
  overridden: (dir) => ({ ...ci.stricter(dir), env: { CI: 'false' } }),
};
