// The project's tests, one for each module. With no argument it runs those whose module exists.
import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';

const euros = (cents) => ({ cents, currency: 'EUR' });

const tests = {
  money({ add }) {
    assert.deepEqual(add(euros(150), euros(250)), euros(400));
    assert.throws(() => add(euros(1), { cents: 1, currency: 'USD' }));
  },
  tax: ({ taxOn }) => assert.equal(taxOn(euros(999), 19).cents, 190),
  format: ({ format }) => assert.equal(format(euros(1205)), '12.05 EUR'),
  invoice: ({ total }) => assert.equal(total([euros(499), euros(500)], 19), '11.89 EUR'),
};

const names =
  process.argv.length > 2 ? process.argv.slice(2) : Object.keys(tests).filter((name) => existsSync(`src/${name}.js`));
for (const name of names) {
  try {
    tests[name](await import(`./src/${name}.js`));
    console.log(`${name}: ok`);
  } catch (error) {
    console.log(`${name}: ${error.message.trim()}`);
    process.exitCode = 1;
  }
}
