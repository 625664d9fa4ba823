<script>
  import { flip } from 'svelte/animate';
  import { Tween } from 'svelte/motion';
  import { fade, fly, slide } from 'svelte/transition';

  let items = $state([{ name: 'Tent', packed: false }, { name: 'Map', packed: false }]);
  let draft = $state('');
  let tips = $state(false);
  let leaving = $state(false);
  const share = Tween.of(() => (100 * items.filter((item) => item.packed).length) / items.length, { duration: 300 });

  function add(event) {
    event.preventDefault();
    items.push({ name: draft, packed: false });
    draft = '';
  }
</script>

<form onsubmit={add}><input placeholder="Add an item" bind:value={draft} /></form>
{#each items as item (item)}
  <div transition:slide={{ duration: 200 }} animate:flip={{ duration: 200 }}>
    <label><input type="checkbox" bind:checked={item.packed} /> {item.name}</label>
    <button onclick={() => items.splice(items.indexOf(item), 1)}>Drop {item.name}</button>
  </div>
{/each}
<p>{Math.round(share.current)}% packed</p>
<button onclick={() => items.sort((a, b) => a.name.localeCompare(b.name))}>Sort</button>
<button onclick={() => (tips = !tips)}>Tips</button>
<button disabled={items.some((item) => !item.packed)} onclick={() => (leaving = true)}>Leave</button>
{#if tips}<p transition:fade={{ duration: 200 }}>Pack light</p>{/if}
{#if leaving}
  <div class="backdrop" transition:fade={{ duration: 200 }}>
    <button in:fly={{ y: 200 }} onclick={() => (leaving = false)}>Not yet</button>
  </div>
{/if}

<style>
  .backdrop { position: fixed; inset: 0; display: grid; place-items: center; background: #0006; }
</style>
