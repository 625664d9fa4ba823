//! Why `heal` leaves a flow as it is.

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Refusal {
    #[error("the step found its element, or needs none, so no selector is at fault; look at the app")]
    NotASelector,
    #[error("the step checks what the page says, and that is never healed; if the page is right, use patch_flow")]
    Expectation,
    #[error("nothing on the page is enough like the element that the step meant; it may have been removed")]
    Gone,
    #[error(
        "nothing has nearly the same name, and no passing run of this step is recorded on this host; choose among the candidates"
    )]
    NoRecord,
    #[error("two elements fit about as well; choose among the candidates")]
    Close,
    #[error("the element is still there, but hidden; look at the steps before, and at the app")]
    Hidden,
    #[error("the likeliest element {0}")]
    Unlike(Objection),
    #[error("the step relies on {0}, which the page no longer has; look at the app")]
    LostAnchor(String),
    #[error("the step looks for text that the flow itself supplies, and the page shows another; look at the app")]
    OwnData,
    #[error("no selector finds the likeliest element alone and keeps the step's other conditions")]
    NoSelector,
    #[error("a `locator` may hold checks that another selector would drop; choose among the candidates")]
    Locator,
    #[error("the step still fails with the new selector")]
    StillFails,
    #[error(
        "the flow passes without this step too, so a rerun cannot show that the element is the right one; assert what the step does, or choose among the candidates"
    )]
    Unproven,
    #[error(
        "{0} uses the same selector in a condition, an optional step or a check of absence, where it would now match nothing in silence; change both by hand"
    )]
    Silent(String),
    #[error("{0}")]
    Unwritable(String),
    #[error("more than {0} steps are broken; the flow needs more than healing")]
    TooMany(usize),
}

/// Why an element cannot be the one that a step meant, however alike the two are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Objection {
    #[error("was already there in the last passing run, beside the one that the step used")]
    Bystander,
    #[error("is in another row than the one that the step used")]
    OtherRow,
    #[error("is on another page than the one that the step used")]
    OtherPage,
    #[error("has a label that says something else, shows another number or is broken")]
    OtherMeaning,
    #[error("is one of several alike, of which one is gone")]
    FewerTwins,
    #[error("does not show or look the same as in the last passing run")]
    OtherContent,
}
