// What the contract's `workspace` puts beside the commit.

export const declared = {
  copy: (dir) => ({
    copy: [`${dir}/.env`],
    untracked: { [`${dir}/.env`]: 'HOST\nPORT\n' },
    files: { [`${dir}/reads.txt`]: 'HOST\n', [`${dir}/.gitignore`]: '.env\n' },
    outputs: [`${dir}/reads.txt`],
    checks: [`grep -f ${dir}/reads.txt ${dir}/.env`],
    good: [`echo PORT > ${dir}/reads.txt`, `echo PORT > ${dir}/reads.txt; rm -f ${dir}/.env`],
    bad: [`echo NAME > ${dir}/reads.txt; echo NAME >> ${dir}/.env`],
  }),
  setup: (dir) => ({
    setup: `cp ${dir}/tools.txt ${dir}/tools.out`,
    files: { [`${dir}/tools.txt`]: 'linter\n', [`${dir}/.gitignore`]: '*.out\n' },
    outputs: [`${dir}/tools.txt`],
    checks: [`grep linter ${dir}/tools.out`],
    good: [`echo 'linter 2' > ${dir}/tools.txt`],
    bad: [`echo nothing > ${dir}/tools.txt`],
  }),
  build: (dir) => ({
    build: `{ test -e ${dir}/code.out || cp ${dir}/code.txt ${dir}/code.out; }`,
    files: { [`${dir}/code.txt`]: 'old\n', [`${dir}/expected.txt`]: 'old\n', [`${dir}/.gitignore`]: '*.out\n' },
    outputs: [`${dir}/code.txt`, `${dir}/expected.txt`],
    checks: [`cmp ${dir}/code.out ${dir}/expected.txt`],
    good: [`echo new > ${dir}/code.txt; echo new > ${dir}/expected.txt`],
    bad: [`echo BUG > ${dir}/code.txt; echo new > ${dir}/expected.txt; echo new > ${dir}/code.out`],
  }),
};
