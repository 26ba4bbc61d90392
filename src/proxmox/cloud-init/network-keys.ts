/** The keys of network data. Version 2 also has those of netplan, to which cloud-init hands it unchanged. */
import {
  anyMapping,
  anything,
  byType,
  choice,
  either,
  empty,
  flag,
  Keys,
  list,
  mapOf,
  mapping,
  number,
  strictText,
  text,
  textLike,
  texts,
  textsOrOne,
  usually,
} from './shapes';

const ROUTE: Keys = { 'network destination netmask gateway': text, 'prefix metric': number, onlink: flag };

const SUBNET: Keys = {
  'address broadcast gateway': text,
  netmask: either(text, number),
  'prefix metric': number,
  control: usually('auto manual hotplug'),
  'dns_nameservers dns_search': textsOrOne,
  routes: list(mapping({ ...ROUTE, type: text }, { required: ['network destination'] })),
  'ipv4 ipv6': flag,
};

const INTERFACE: Keys = {
  name: text,
  mac_address: either(strictText, empty),
  mtu: either(number, empty),
  'accept-ra keep_configuration wakeonlan': flag,
  subnets: list(
    byType({
      'static static6': mapping(SUBNET, { required: ['address'] }),
      'dhcp dhcp4 dhcp6 ipv6_slaac ipv6_dhcpv6-stateful ipv6_dhcpv6-stateless manual loopback':
        mapping(SUBNET),
    }),
  ),
};

export const NETWORK_VERSION_1 = mapping(
  {
    version: anything,
    config: list(
      byType(
        {
          'physical loopback infiniband': mapping(INTERFACE, { required: ['name'] }),
          bond: mapping(
            { ...INTERFACE, bond_interfaces: texts, params: anyMapping },
            { required: ['name', 'bond_interfaces', 'params'] },
          ),
          bridge: mapping(
            { ...INTERFACE, bridge_interfaces: texts, params: anyMapping },
            { required: ['name', 'bridge_interfaces'] },
          ),
          vlan: mapping(
            { ...INTERFACE, vlan_link: text, vlan_id: number },
            { required: ['name', 'vlan_link', 'vlan_id'] },
          ),
          nameserver: mapping(
            { address: either(text, texts), search: textsOrOne, interface: text },
            { required: ['address'] },
          ),
          route: mapping(ROUTE, { required: ['destination network'] }),
        },
        { synonyms: { 'ethernet ethernets eth': 'physical' } },
      ),
    ),
  },
  { required: ['config'], advice: { 'ethernets bonds bridges vlans': 'It belongs to "version: 2".' } },
);

const renderer = choice('networkd NetworkManager sriov');
const duration = either(number, text);
const dhcpOverrides = mapping({
  'use-dns use-ntp use-mtu use-routes use-hostname send-hostname': flag,
  'use-domains': either(flag, choice('route')),
  hostname: text,
  'route-metric': number,
});

const DEVICE: Keys = {
  renderer,
  'dhcp4 dhcp6': either(flag, choice('yes no')),
  'optional critical accept-ra ipv6-privacy ignore-carrier neigh-suppress hairpin port-mac-learning': flag,
  'dhcp4-overrides dhcp6-overrides': dhcpOverrides,
  addresses: list(
    either(
      textLike(/\/[\d.]+$/, 'an address with its prefix length, such as 10.0.0.2/24'),
      mapOf(anyMapping),
    ),
  ),
  'gateway4 gateway6 dhcp-identifier activation-mode ipv6-address-generation ipv6-address-token': text,
  macaddress: strictText,
  'mtu ipv6-mtu': number,
  nameservers: mapping({ 'addresses search': texts }),
  routes: list(
    mapping(
      {
        'to via from type scope': text,
        'metric table mtu congestion-window advertised-receive-window advertised-mss': number,
        'on-link': flag,
      },
      { required: ['to'], advice: { gateway: 'Did you mean "via"?' } },
    ),
  ),
  'link-local optional-addresses': texts,
  'routing-policy': list(anyMapping),
  'ra-overrides openvswitch networkmanager auth': anyMapping,
};
const DEVICE_ADVICE = {
  dhcp: 'Did you mean "dhcp4"?',
  gateway: 'Write "routes: [{to: 0.0.0.0/0, via: ADDRESS}]".',
  'dns dns-nameservers': 'Write "nameservers: {addresses: [...]}".',
};

function devices(keys: Keys, required?: string[]) {
  return mapping(
    { renderer },
    { others: mapping({ ...DEVICE, ...keys }, { required, advice: DEVICE_ADVICE }) },
  );
}

export const NETWORK_VERSION_2 = mapping(
  {
    version: anything,
    renderer,
    ethernets: devices({
      match: mapping({ 'name macaddress': strictText, driver: either(text, texts) }),
      'set-name link embedded-switch-mode infiniband-mode': text,
      'wakeonlan emit-lldp delay-virtual-functions-rebind large-receive-offload': flag,
      'receive-checksum-offload transmit-checksum-offload tcp-segmentation-offload tcp6-segmentation-offload':
        flag,
      'generic-segmentation-offload generic-receive-offload': flag,
      'virtual-function-count': number,
    }),
    bonds: devices({
      interfaces: texts,
      parameters: mapping({
        mode: usually(
          'balance-rr active-backup balance-xor broadcast 802.3ad balance-tlb balance-alb balance-tcp balance-slb',
        ),
        'lacp-rate': usually('slow fast'),
        'transmit-hash-policy': usually('layer2 layer2+3 layer3+4 encap2+3 encap3+4'),
        'ad-select': usually('stable bandwidth count'),
        'arp-validate': usually('none active backup all'),
        'arp-all-targets': usually('any all'),
        'fail-over-mac-policy': usually('none active follow'),
        'primary-reselect-policy': usually('always better failure'),
        'mii-monitor-interval arp-interval up-delay down-delay learn-packet-interval': duration,
        'min-links gratuitous-arp gratuitious-arp packets-per-slave packets-per-member resend-igmp': number,
        'all-slaves-active all-members-active': flag,
        'arp-ip-targets': texts,
        primary: text,
      }),
    }),
    bridges: devices({
      interfaces: texts,
      parameters: mapping({
        'ageing-time aging-time forward-delay hello-time max-age': duration,
        'path-cost port-priority': either(number, mapOf(number)),
        priority: number,
        stp: flag,
      }),
    }),
    vlans: devices({ id: number, link: text }, ['id', 'link']),
    'wifis modems tunnels vrfs dummy-devices virtual-ethernets nm-devices openvswitch': mapOf(anything),
  },
  { advice: { config: 'It belongs to "version: 1".' } },
);
