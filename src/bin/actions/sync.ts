import { Actions } from './action';

export const syncActions: Actions = {};
