import { Actions } from './action';

export const downloadActions: Actions = {};
