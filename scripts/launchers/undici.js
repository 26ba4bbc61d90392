// The part of undici that the programs use. Its own entry point takes three times as long to load,
// since it brings fetch, WebSocket, caches and mocks.
'use strict';
const Dispatcher = require('undici/lib/dispatcher/dispatcher');

Object.assign(Dispatcher.prototype, require('undici/lib/api'));

exports.Agent = require('undici/lib/dispatcher/agent');
exports.EnvHttpProxyAgent = require('undici/lib/dispatcher/env-http-proxy-agent');
exports.Pool = require('undici/lib/dispatcher/pool');
