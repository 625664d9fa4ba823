//! Turns on what Servo can do but leaves off, and keeps its thread pools small.

use servo::Preferences;
use stylo_static_prefs::set_pref;

pub fn preferences(proxy: &str) -> Preferences {
    set_pref!("layout.css.at-scope.enabled", true);
    set_pref!("layout.css.content.alt-text.enabled", true);
    set_pref!("layout.css.display-animations.enabled", true);
    set_pref!("layout.css.has-selector.enabled", true);
    set_pref!("layout.css.nth-child-of.enabled", true);
    set_pref!("layout.css.style-queries.enabled", true);
    Preferences {
        dom_adoptedstylesheet_enabled: true,
        dom_async_clipboard_enabled: true,
        dom_composition_event_enabled: true,
        dom_cookiestore_enabled: true,
        dom_exec_command_enabled: true,
        dom_fontface_enabled: true,
        dom_indexeddb_enabled: true,
        dom_intersection_observer_enabled: true,
        dom_notification_enabled: true,
        dom_offscreen_canvas_enabled: true,
        dom_permissions_enabled: true,
        dom_storage_manager_api_enabled: true,
        dom_visual_viewport_enabled: true,
        layout_container_queries_enabled: true,
        layout_variable_fonts_enabled: true,

        // A blinking caret would make screenshots differ from run to run.
        editing_caret_blink_time: 0,
        gfx_subpixel_text_antialiasing_enabled: false,
        network_http_proxy_uri: proxy.into(),
        network_https_proxy_uri: proxy.into(),
        network_http_no_proxy: String::new(),
        network_local_directory_listing_enabled: false,

        // airstep runs a helper per core, so threads within one only add switching.
        dom_parallel_css_parsing_enabled: false,
        layout_threads: 1,
        perf_thread_boost_enabled: false,
        thread_pool_async_runtime_workers_max: 1,
        thread_pool_canvas_workers: 1,
        thread_pool_webrender_workers_max: 1,
        thread_pool_workers_max: 1,
        ..Preferences::default()
    }
}
