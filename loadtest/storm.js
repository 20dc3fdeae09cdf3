// A storm of lists beside a quiet user, for a cluster of your own. docs/lab.md says how to run it.
//
// It creates one namespace, works only inside it, and deletes it at the end.
import { check, sleep } from 'k6';
import exec from 'k6/execution';
import http from 'k6/http';
import { Counter, Trend } from 'k6/metrics';

const SERVER = required('SERVER').replace(/\/+$/, '');
const FLOOD_TOKEN = required('FLOOD_TOKEN');
const QUIET_TOKEN = required('QUIET_TOKEN');
const NAMESPACE = __ENV.NAMESPACE || 'usher-loadtest';
const SECONDS = whole('STORM_SECONDS', 30);
const FLOODERS = whole('FLOODERS', 64);
const OBJECTS = whole('OBJECTS', 1000);
const OBJECT_BYTES = whole('OBJECT_BYTES', 5000);

const NAMESPACES = `${SERVER}/api/v1/namespaces`;
const CONFIG_MAPS = `${NAMESPACES}/${NAMESPACE}/configmaps`;
const QUIET_PER_SECOND = 50;
const RETRIES = 10;

const quietLatency = new Trend('quiet_latency', true);
const quietRefused = new Counter('quiet_refused');
const floodServed = new Counter('flood_served');
const floodRefused = new Counter('flood_refused');

export const options = {
  discardResponseBodies: true,
  setupTimeout: '10m',
  summaryTrendStats: ['med', 'p(99)', 'max'],
  scenarios: {
    flood: { executor: 'constant-vus', exec: 'flood', vus: FLOODERS, duration: `${SECONDS}s` },
    quiet: {
      executor: 'constant-arrival-rate',
      exec: 'quiet',
      rate: QUIET_PER_SECOND,
      duration: `${SECONDS}s`,
      preAllocatedVUs: 5 * QUIET_PER_SECOND,
    },
  },
  // With no free VU, k6 skips a quiet request, which would flatter the latency.
  thresholds: { checks: ['rate==1'], dropped_iterations: ['count==0'] },
};

export function setup() {
  // A namespace that exists is somebody's, and must be neither filled nor deleted.
  const made = create(NAMESPACES, { metadata: { name: NAMESPACE } });
  if (made.status !== 201) {
    exec.test.abort(`cannot create the namespace ${NAMESPACE}: ${made.error} ${made.body || ''}`);
  }
  const payload = 'x'.repeat(OBJECT_BYTES);
  const objects = [{ metadata: { name: 'quiet' } }];
  for (let i = 0; i < OBJECTS; i++) {
    objects.push({ metadata: { name: `object-${i}` }, data: { payload } });
  }
  for (const object of objects) {
    const response = create(CONFIG_MAPS, object);
    if (response.status !== 201) {
      teardown();
      exec.test.abort(`cannot create a ConfigMap: ${response.error} ${response.body || ''}`);
    }
  }
}

export function flood() {
  const response = http.get(CONFIG_MAPS, as(FLOOD_TOKEN, 'k6-flood'));
  floodServed.add(response.status === 200 ? 1 : 0);
  floodRefused.add(response.status === 429 ? 1 : 0);
  if (response.status !== 200) {
    backOff(response);
  }
}

export function quiet() {
  const began = Date.now();
  const serial = exec.scenario.iterationInTest;
  const params = as(QUIET_TOKEN, 'k6-quiet', 'application/merge-patch+json');
  const patch = JSON.stringify({ data: { serial: `${serial}` } });
  const url = `${CONFIG_MAPS}/quiet`;
  const response = retrying(() => {
    const attempt = serial % 5 === 4 ? http.patch(url, patch, params) : http.get(url, params);
    quietRefused.add(attempt.status === 429 ? 1 : 0);
    return attempt;
  });
  quietLatency.add(Date.now() - began);
  check(response, { 'quiet request served': (r) => r.status === 200 });
}

export function teardown() {
  const params = as(FLOOD_TOKEN, 'k6-setup');
  const response = retrying(() => http.del(`${NAMESPACES}/${NAMESPACE}`, null, params));
  check(response, { 'namespace deleted': (r) => r.status === 200 });
}

function create(url, object) {
  const params = { ...as(FLOOD_TOKEN, 'k6-setup'), responseType: 'text' };
  return retrying(() => http.post(url, JSON.stringify(object), params));
}

function retrying(send) {
  let response = send();
  for (let i = 0; i < RETRIES && response.status === 429; i++) {
    backOff(response);
    response = send();
  }
  return response;
}

function backOff(response) {
  sleep(Number(response.headers['Retry-After']) || 1);
}

function as(token, program, contentType = 'application/json') {
  return {
    headers: {
      Authorization: `Bearer ${token}`,
      'Content-Type': contentType,
      'User-Agent': `${program}/1.0`,
    },
  };
}

function required(name) {
  const value = (__ENV[name] || '').trim();
  if (!value) {
    throw new Error(`set ${name}: see docs/lab.md`);
  }
  return value;
}

function whole(name, fallback) {
  const value = Number(__ENV[name] || fallback);
  if (!Number.isInteger(value) || value < 1) {
    throw new Error(`${name} must be a whole number above 0, not '${__ENV[name]}'`);
  }
  return value;
}
