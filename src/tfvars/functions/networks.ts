import { isIPv6 } from 'node:net';
import { NotEvaluable } from '../../hcl/error';
import { stringValue, Value } from '../../hcl/value';
import { Functions, integer, number, refuse, ROLE, text } from './arguments';

interface Network {
  readonly addressBits: 32 | 128;
  readonly prefixBits: number;
  readonly base: bigint;
  readonly size: bigint;
}

export const NETWORK_FUNCTIONS: Functions = {
  cidrhost(prefix, host) {
    const { addressBits, base, size } = networkOf(prefix);
    const offset = bigInteger(host);
    if (offset >= size || offset < -size) refuse('The network has no host of that number.');
    return stringValue(formatAddress(base + (offset < 0 ? size + offset : offset), addressBits));
  },
  cidrnetmask(prefix) {
    const { addressBits, size } = networkOf(prefix);
    if (addressBits === 128) refuse('An IPv6 network has no netmask.');
    return stringValue(formatAddress((1n << 32n) - size, addressBits));
  },
  cidrsubnet(prefix, newBitsValue, subnetValue) {
    const { addressBits, prefixBits, base, size } = networkOf(prefix);
    const newBits = integer(newBitsValue);
    const subnet = bigInteger(subnetValue);
    if (newBits < 0 || newBits > 32 || subnet < 0) throw new NotEvaluable('its subnet is an unusual one');
    if (prefixBits + newBits > addressBits || subnet >= 1n << BigInt(newBits)) {
      refuse('The network has no subnet of that size and number.');
    }
    const address = formatAddress(base + subnet * (size >> BigInt(newBits)), addressBits);
    return stringValue(`${address}/${prefixBits + newBits}`);
  },
};

function bigInteger(value: Value): bigint {
  integer(value);
  return BigInt(number(value).toFixed());
}

function networkOf(prefix: Value): Network {
  const [, address = '', length] = /^([\da-f.:]+)\/(\d+)$/i.exec(text(prefix)) ?? [];
  const addressBits = address.includes(':') ? 128 : 32;
  const value = addressBits === 128 ? parseIpv6(address) : parseIpv4(address);
  const prefixBits = Number(length);
  if (value === undefined || prefixBits > addressBits) refuse(`${ROLE} must be an address in CIDR notation.`);
  const size = 1n << BigInt(addressBits - prefixBits);
  return { addressBits, prefixBits, base: value - (value % size), size };
}

/** Unlike Node, Terraform takes leading zeros, and reads them as decimal. */
function parseIpv4(address: string): bigint | undefined {
  const octets = /^\d+(\.\d+){3}$/.test(address) ? address.split('.').map(BigInt) : undefined;
  return octets?.every((octet) => octet < 256)
    ? octets.reduce((sum, octet) => sum * 256n + octet)
    : undefined;
}

function parseIpv6(address: string): bigint | undefined {
  if (/\.|[\da-f]{5}|^[0:]+ffff:/i.test(address))
    throw new NotEvaluable('its IPv6 address has an unusual form');
  if (!isIPv6(address)) return undefined;
  const [head = [], tail = []] = address.split('::').map((part) => part.split(':').filter(Boolean));
  const groups = [...head, ...Array<string>(8 - head.length - tail.length).fill('0'), ...tail];
  return BigInt(`0x${groups.map((group) => group.padStart(4, '0')).join('')}`);
}

function formatAddress(value: bigint, addressBits: number): string {
  if (addressBits === 32) return [24n, 16n, 8n, 0n].map((shift) => (value >> shift) & 255n).join('.');
  const groups = value.toString(16).padStart(32, '0').match(/.{4}/g)!;
  // A URL's host has the same shortest form as Go's.
  return new URL(`http://[${groups.join(':')}]`).hostname.slice(1, -1);
}
