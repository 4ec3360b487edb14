// client.cjs SCENARIO [OPTION...] - drive `agenttop mcp OPTION...` with the official client.
const assert = require('node:assert/strict');
const fs = require('node:fs');
const { spawnSync } = require('node:child_process');
const { setTimeout: pause } = require('node:timers/promises');
const sdk = require('node:module').createRequire(`${process.env.SOURCE_DIR}/build/mcp/`);
const { Client } = sdk('@modelcontextprotocol/sdk/client/index.js');
const { StdioClientTransport } = sdk('@modelcontextprotocol/sdk/client/stdio.js');

const client = new Client({ name: 'test', version: '1' });
const call = (name, args, options) => client.callTool({ name, arguments: args }, undefined, options);
const facts = async (name, args) => (await call(name, args)).structuredContent;
const bash = (command, more) => facts('bash', { command, ...more });
const start = async (command) => (await bash(command, { background: true })).shell_id;
const poll = (shell_id, more) => facts('bash_output', { shell_id, ...more });
const runs = (pattern) => spawnSync('pgrep', ['-f', pattern]).status === 0;
const sessions = () => JSON.parse(spawnSync('agenttop', ['list', '-f', 'json']).stdout);
const waitFor = (file) => `until [ -e ${file} ]; do sleep 0.02; done`;

async function until(condition) {
  for (const deadline = Date.now() + 30000; !(await condition()); await pause(20))
    assert.ok(Date.now() < deadline, `gave up waiting for ${condition}`);
}

const ended = (id) => until(async () => (await poll(id)).status !== 'running');

async function refused(name, args, pattern) {
  const result = await call(name, args);
  assert.equal(result.isError, true);
  assert.match(result.content[0].text, pattern);
}

const scenarios = {
  async foreground() {
    await client.ping();
    assert.deepEqual((await client.listTools()).tools.map((tool) => tool.name),
      ['bash', 'bash_output', 'kill_shell', 'list_shells', 'execute_code']);
    assert.deepEqual(await bash('cat; echo out; echo err >&2; exit 3'),
      { status: 'exited', exit_code: 3, stdout: 'out\n', stderr: 'err\n', truncated: false });
    assert.match((await bash('seq 100000')).stdout, /^1\n2\n[^]*538895 bytes left out[^]*100000\n$/);
    await until(async () => {
      const late = await bash('echo early; sleep 901', { timeout: 1 });
      assert.equal(late.status, 'timeout');
      return late.stdout === 'early\n'; // on a busy machine the time can be up before it has printed
    });
    await refused('bash', { command: 'true', network: 'host' }, /no argument 'network'/);
    await refused('bash', { command: 5 }, /must be a string/);
    await refused('bash', {}, /needs command/);
    await assert.rejects(call('nonesuch', {}), { code: -32602 });
  },

  async background() {
    const id = await start('printf aaaaa; printf bb >&2');
    assert.match(id, /^[0-9a-f]{12}$/);
    await ended(id);
    const got = await poll(id, { since_offset: 3, stderr_since_offset: 1 });
    assert.deepEqual(got.stdout, { text: 'aa', start: 3, end: 5, dropped: 0, more: false });
    assert.deepEqual([got.status, got.exit_code, got.stderr.text], ['exited', 0, 'b']);
    assert.match((await facts('kill_shell', { shell_id: id })).notice, /already ended/);
    assert.deepEqual((await facts('list_shells')).shells.map((row) => row.shell_id), [id]);
    await refused('bash_output', { shell_id: '0123456789ab' }, /0123456789ab/);
    await refused('kill_shell', { shell_id: '../..' }, /no shell '\.\.\/\.\.'/);

    await start('echo shared >/tmp/page; cd /tmp; exec python3 -m http.server -b 127.0.0.1 8123');
    await until(async () => (await bash('curl -s 127.0.0.1:8123/page')).stdout === 'shared\n');
  },

  // With --max-output 10 --log-size 100.
  async bytes() {
    const id = await start(`printf 'a\\0\\377\\342\\202'; ${waitFor('/tmp/go')}; printf '\\254€€€€€z'`);
    await until(async () => (await poll(id)).stdout.end > 0);
    let { text, end } = (await poll(id)).stdout;
    assert.deepEqual([text, end], ['a\0\ufffd', 3]);
    await bash('touch /tmp/go');
    await ended(id);
    for (let part = { more: true }; part.more; text += part.text, end = part.end) {
      part = (await poll(id, { since_offset: end })).stdout;
      assert.ok(part.start === end && part.end - end <= 10);
    }
    assert.equal(text, 'a\0\ufffd€€€€€€z');

    const flood = await start('for i in $(seq 100); do printf €; done');
    await ended(flood);
    assert.deepEqual((await poll(flood)).stdout,
      { text: '€€€', start: 201, end: 210, dropped: 201, more: true });
  },

  async kill() {
    await start('sleep 910');
    const id = await start(`trap 'sleep 0.3; echo tidied; exit 7' TERM
      (setsid sleep 911 &); (env -i sleep 912 &); env -i setsid sleep 913 &
      (trap '' TERM; exec env -i setsid sleep 914) & wait`);
    await until(() => [910, 911, 912, 913, 914].every((n) => runs(`^sleep ${n}`)));
    const before = Date.now();
    const got = await facts('kill_shell', { shell_id: id });
    assert.ok(Date.now() - before >= 4990, 'the grace was cut short');
    assert.deepEqual([got.status, got.exit_code, got.stdout_bytes], ['killed', 7, 7]);
    assert.ok(!runs('^sleep 91[1-4]') && runs('^sleep 910'));

    const parent = await start('sleep 915 &');
    await ended(parent);
    await until(() => runs('^sleep 915'));
    assert.equal((await facts('kill_shell', { shell_id: parent })).status, 'killed');
    assert.ok(!runs('^sleep 915') && runs('^sleep 910'));
  },

  async cancel() {
    for (const [name, args] of [['bash', { command: 'sleep 920 & wait' }],
      ['execute_code', { code: 'import os; os.system("sleep 920")' }]]) {
      const canceller = new AbortController();
      const pending = call(name, args, { signal: canceller.signal });
      await until(() => runs('^sleep 920'));
      canceller.abort();
      await assert.rejects(pending);
      await until(() => !runs('^sleep 920'));
    }
    assert.equal((await bash('echo alive')).stdout, 'alive\n');
  },

  // None can end until all have begun.
  async concurrent() {
    const meet = (n) => `touch here-${n}; until [ $(ls | wc -l) = 10 ]; do sleep 0.05; done; echo ${n}`;
    const numbers = [...Array(10).keys()];
    const results = await Promise.all(numbers.map((n) => (n < 7 ? bash(meet(n))
      : facts('execute_code', { code: `import os; os.system('${meet(n)}')` }))));
    assert.deepEqual(results.map((result) => Number(result.stdout)), numbers);
  },

  // With --hide hidden --network none --timeout 20.
  async code() {
    const { description } = (await client.listTools()).tools[4];
    for (const fact of ['project mode', process.cwd(), '/usr/bin/python3', 'Network: none', '20 s'])
      assert.ok(description.includes(fact), `${fact} in ${description}`);
    assert.doesNotMatch(description, /sandbox|isolated|cloud/i);

    await bash("printf '\\211PNG\\r\\n\\032\\n\\0x' >/tmp/a.png");
    const result = await call('execute_code', { input_files: ['/tmp/a.png', 'plain', 'hidden'], code:
      'import shutil; shutil.copy(_input_files[0], _output_dir)\n' +
      '_set_result([open(path).read() for path in _input_files[1:]])' });
    assert.deepEqual(result.structuredContent.return_value, ['plain\n', '']);
    assert.deepEqual(result.content[1], { type: 'image', mimeType: 'image/png', data: 'iVBORw0KGgoAeA==' });
    for (const path of [`${process.env.HOME}/outside`, 'link']) {
      assert.equal(fs.readFileSync(path, 'utf8'), 'outside\n');
      await refused('execute_code', { code: 'pass', input_files: [path] }, /use the input/);
    }
    await refused('execute_code', { code: '1/0' }, /ZeroDivisionError/);
  },

  // With --timeout 0.3.
  async limit() {
    assert.equal((await bash('sleep 930', { timeout: 900 })).status, 'timeout');
    assert.equal((await facts('execute_code', { code: 'while 1: pass', timeout: 900 })).status, 'timeout');
    assert.equal(sessions().length, 1);
  },

  async life() {
    await client.listTools(); // waits for the session's first start
    const [{ name }] = sessions();
    const id = await start('echo before; sleep 940');
    await until(() => runs('^sleep 940'));
    await bash('kill -9 -1');
    await until(() => !sessions().length);
    assert.equal((await bash('echo $AGENTTOP_SESSION')).stdout, `${name}\n`);
    assert.equal((await poll(id)).stdout.text, 'before\n');

    await start('setsid sleep 941');
    call('execute_code', { code: 'import os; os.system("sleep 942")' }).catch(() => {});
    await until(() => runs('^sleep 941') && runs('^sleep 942'));
    await client.close();
    await until(() => !runs('^sleep 94') && !sessions().length);
  },
};

const [scenario, ...options] = process.argv.slice(2);
client.connect(new StdioClientTransport({ command: 'agenttop', args: ['mcp', ...options], env: process.env }))
  .then(scenarios[scenario])
  .finally(() => client.close());
