import { mount } from 'svelte';
import Packing from './Packing.svelte';

mount(Packing, { target: document.querySelector('main') });
