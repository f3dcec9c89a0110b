from django.contrib.auth.views import LogoutView
from django.urls import path

from . import accounts, attention, exports, inspector, queue, receipts, review

urlpatterns = [
    path("", accounts.home, name="home"),
    path("healthz", accounts.health, name="health"),
    path("sign-in/", accounts.SignIn.as_view(), name="sign-in"),
    path("sign-in/demo/", accounts.demo_sign_in, name="demo-sign-in"),
    path("sign-out/", LogoutView.as_view(), name="sign-out"),
    path("account/", accounts.account, name="account"),
    path("notifications/<int:up_to>/dismiss/", accounts.dismiss_notifications, name="dismiss"),
    path("queue/", queue.queue, name="queue"),
    path("queue/claim-next/", queue.claim_next, name="claim-next"),
    path("decisions/", queue.decisions, name="decisions"),
    path("reviews/<uuid:review_id>/", review.review, name="review"),
    path("reviews/<uuid:review_id>/claim/", review.take, name="claim"),
    path("reviews/<uuid:review_id>/submit/", review.submit, name="submit"),
    path("reviews/<uuid:review_id>/draft/", review.draft, name="draft"),
    path("reviews/<uuid:review_id>/pulse/", review.pulse, name="pulse"),
    path("reviews/<uuid:review_id>/reassign/", review.reassign, name="reassign"),
    path("receipts/", receipts.receipts, name="receipts"),
    path("receipts/<uuid:receipt_id>/", receipts.receipt, name="receipt"),
    path("receipts/cases/<uuid:review_id>/", receipts.case, name="case"),
    path("receipts/log/", receipts.log, name="log"),
    path("receipts/log/head/", exports.tree_head, name="tree-head"),
    path("receipts/log/key/", exports.public_key, name="public-key"),
    path("receipts/csv/", exports.csv, name="export-csv"),
    path("receipts/pack/", exports.pack, name="export-pack"),
    path("receipts/incident/", exports.incident, name="incident"),
    path("attention/", attention.attention, name="attention"),
    path("alarms/<uuid:alarm_id>/clear/", attention.clear_alarm, name="clear-alarm"),
    path("threads/", attention.threads, name="threads"),
    path("threads/<uuid:thread_id>/", inspector.inspector, name="thread"),
    path("threads/<uuid:thread_id>/intervene/", attention.intervene, name="intervene"),
    path("threads/<uuid:thread_id>/checkpoints/<slug:checkpoint_id>/", inspector.checkpoint, name="checkpoint"),
    path("threads/<uuid:thread_id>/checkpoints/<slug:checkpoint_id>/fork/", inspector.fork_thread, name="fork"),
]
