// prettier-ignore
const SUFFIXES: Readonly<Record<string, number>> = {
  n: 1e-9, u: 1e-6, m: 1e-3, '': 1, k: 1e3, M: 1e6, G: 1e9, T: 1e12, P: 1e15, E: 1e18,
  Ki: 2 ** 10, Mi: 2 ** 20, Gi: 2 ** 30, Ti: 2 ** 40, Pi: 2 ** 50, Ei: 2 ** 60,
};

const QUANTITY = /^\+?([\d.]{1,24}(?:[eE][+-]?\d{1,2})?)([numkMGTPE]|[KMGTPE]i)?$/;

/** A quantity such as `250m` or `1.5Gi`, in cores or bytes. Undefined if it is absent or is no quantity. */
export function parseQuantity(quantity: string | undefined): number | undefined {
  const [, digits, suffix = ''] = QUANTITY.exec(quantity ?? '') ?? [];
  const amount = Number(digits) * (SUFFIXES[suffix] ?? NaN);
  return Number.isNaN(amount) ? undefined : amount;
}

/** As Kubernetes would write it, rounded down: millicores for `cpu`, and binary units for memory and storage. */
export function formatQuantity(amount: number, resource: string): string {
  if (resource === 'cpu') return Number.isInteger(amount) ? String(amount) : `${Math.floor(amount * 1000 + 1e-6)}m`;
  if (!/memory|storage|hugepages/.test(resource) || amount < 2 ** 20) return String(Math.floor(amount));
  return amount % 2 ** 30 === 0 ? `${amount / 2 ** 30}Gi` : `${Math.floor(amount / 2 ** 20)}Mi`;
}
