// Checks that rewrite files.

/** A script that passes a file through `sed`, and writes it even if nothing differs. */
const rewriting = (file, edit) => `mended=$(sed '${edit}' ${file})\necho "$mended" > ${file}\n`;

export const mending = {
  formatter: (dir) => ({
    files: { [`${dir}/code.txt`]: 'old\n', [`${dir}/format.sh`]: rewriting('$1', 's/ *$//') },
    outputs: [`${dir}/code.txt`],
    checks: [`sh ${dir}/format.sh ${dir}/code.txt`, `! grep BUG ${dir}/code.txt`],
    good: [`echo 'new  ' > ${dir}/code.txt`],
    bad: [`echo 'BUG  ' > ${dir}/code.txt`],
  }),
  formatterThatFailsWhenItMends: (dir) => ({
    files: {
      [`${dir}/code.txt`]: 'old\n',
      [`${dir}/format.sh`]: `grep -q ' $' ${dir}/code.txt || exit 0\n${rewriting(`${dir}/code.txt`, 's/ *$//')}exit 1\n`,
    },
    outputs: [`${dir}/code.txt`],
    checks: [`! grep BUG ${dir}/code.txt`, `sh ${dir}/format.sh`],
    good: [`echo 'new  ' > ${dir}/code.txt`],
    bad: [`echo 'BUG  ' > ${dir}/code.txt`],
  }),
  fixThatBreaksTheTest: (dir) => ({
    files: { [`${dir}/code.txt`]: 'import plugin\n', [`${dir}/fix.sh`]: rewriting(`${dir}/code.txt`, '/unused/d') },
    outputs: [`${dir}/code.txt`],
    checks: [`grep plugin ${dir}/code.txt`, `sh ${dir}/fix.sh`],
    good: [`printf 'import plugin\\nimport unused\\nnew\\n' > ${dir}/code.txt`],
    bad: [`printf 'import plugin as unused\\nnew\\n' > ${dir}/code.txt`],
  }),
  neverSettles: (dir) => ({
    files: { [`${dir}/code.txt`]: 'old\n', [`${dir}/stamp.sh`]: rewriting(`${dir}/code.txt`, 's/^built/built again/') },
    outputs: [`${dir}/code.txt`],
    checks: [`sh ${dir}/stamp.sh`],
    good: [`echo new > ${dir}/code.txt`],
    bad: [`echo built > ${dir}/code.txt`],
  }),
  snapshot: (dir) => expectation(dir, `${dir}/__snapshots__/code.snap`),
  test: (dir) => expectation(dir, `${dir}/code.test.txt`),
};

/** The check makes what is expected agree with the code, as `vitest -u` does. */
function expectation(dir, expected) {
  return {
    files: {
      [`${dir}/code.txt`]: 'old\n',
      [expected]: 'old\n',
      [`${dir}/update.sh`]: `cat ${dir}/code.txt > ${expected}\n`,
    },
    outputs: [`${dir}/code.txt`, expected],
    exact: { [expected]: 'new\n' },
    checks: [`sh ${dir}/update.sh`],
    good: [`echo new > ${dir}/code.txt; echo new > ${expected}`],
    bad: [`echo BUG > ${dir}/code.txt; echo new > ${expected}`],
  };
}
